package results

import (
	"cmp"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	tapResult = lazy.Regexp(`^(not )?ok(?: (\d+))?(?: -)?(?: (.*?))??(?: +# *(?i:(skip|todo)\S*) ?(.*)| # time=.*)?$`)
	tapPlan   = lazy.Regexp(`^1\.\.(\d+)(?: *#.*)?$`)
)

// tap reads the Test Anything Protocol, with node:test's additions.
type tap struct {
	scope
	tapRun
}

type tapRun struct {
	batch
	// declared means that a version or a plan was seen. "ok 1" alone could be anything.
	declared, hasPlan bool
	planned, results  int
	// children holds, for each deeper indent, where its tests begin.
	children  []tapLevel
	leaves    counts
	last      *facts.Test
	inYAML    bool
	yamlKey   string
	yamlDepth int
	text      excerpt
	comments  excerpt
	totals    counts
	isNode    bool
}

type tapLevel struct{ indent, start int }

func (t *tap) active() bool { return t.declared && (t.results > 0 || !t.hasPlan) }

func (t *tap) complete() bool { return t.hasPlan && t.results >= t.planned }

func (t *tap) read(line string) bool {
	indent, text := indentOf(line)
	switch {
	case t.inYAML:
		t.readYAML(indent, text)
	case strings.HasPrefix(line, "TAP version "):
		t.end()
		t.declared = true
	case strings.HasPrefix(line, "1..") && tapPlan().MatchString(line):
		if t.hasPlan {
			t.end()
		}
		t.declared, t.hasPlan, t.planned = true, true, number(tapPlan().FindStringSubmatch(line)[1])
	case hasAnyPrefix(text, "ok", "not ok") && (t.declared || hasAnyPrefix(text, "ok 1", "not ok 1") || t.results > 0) && t.readResult(indent, text):
	case !t.declared && t.results == 0:
		return false
	case text == "---" && t.last != nil && indent > 0:
		t.inYAML, t.yamlDepth = true, indent
	case strings.HasPrefix(line, "Bail out!"):
		t.broke("", "", line)
		t.declared, t.hasPlan = true, false
		t.end()
	case strings.HasPrefix(text, "#"):
		t.readComment(indent, strings.TrimSpace(text[1:]))
	case t.complete() && text != "":
		t.end()
		return false
	default:
		return t.active()
	}
	return true
}

func (t *tap) readComment(indent int, text string) {
	switch {
	case indent == 0 && t.complete() && nodeTotal(&t.totals, text):
		if strings.HasPrefix(text, "duration_ms ") {
			t.isNode = true
			t.end()
		}
	case strings.HasPrefix(text, "Subtest"):
		t.closeTest()
	case t.last != nil && t.last.Status == facts.Failed:
		t.text.add(text)
	case !strings.HasPrefix(text, "at "):
		t.comments.add(text)
	}
}

func (t *tap) readResult(indent int, text string) bool {
	m := tapResult().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	if indent == 0 && m[2] == "1" && t.complete() {
		t.end()
	}
	t.closeTest()
	status := facts.Passed
	if m[4] != "" {
		status = facts.Skipped
	} else if m[1] != "" {
		status = facts.Failed
	}
	title := cmp.Or(strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(m[3]), m[2], "unnamed")
	start, isParent := len(t.tests), false
	for len(t.children) > 0 && t.children[len(t.children)-1].indent > indent {
		start, isParent = t.children[len(t.children)-1].start, true
		t.children = t.children[:len(t.children)-1]
	}
	for _, child := range t.tests[start:] {
		if t.textBytes += len(title); t.textBytes < maxTextBytes {
			child.Name = t.scrub(title) + nameSeparator + child.Name
		}
	}
	if len(t.children) == 0 || t.children[len(t.children)-1].indent < indent {
		t.children = append(t.children, tapLevel{indent, start})
	}
	t.last = t.add(&t.batch, "", title, status)
	if t.last.Parent = isParent; !isParent || status == facts.Failed && t.leaves.Failed == 0 {
		tally(&t.leaves, status, 1)
	}
	if status == facts.Skipped {
		t.describe(t.last, m[5])
	}
	if indent == 0 {
		if t.results++; !isParent && t.isFile(title) {
			t.wholeFile(t.last, title, t.comments.String())
		}
	}
	t.comments = excerpt{}
	return true
}

func (t *tap) readYAML(indent int, text string) {
	if indent <= t.yamlDepth && text != "" {
		if text == "..." || indent < t.yamlDepth {
			t.inYAML = false
			return
		}
		t.yamlKey, _, _ = strings.Cut(text, ":")
	}
	if t.last.Status != facts.Failed {
		return
	}
	switch t.yamlKey {
	case "location", "at", "stack":
		if m := scriptFrame().FindStringSubmatch(strings.TrimRight(text, `'"`)); m != nil && (t.last.Line == 0 || t.yamlKey == "stack") {
			before := *t.last
			if t.locate(t.last, strings.TrimLeft(m[1], `'"`), m[2]); *t.last != before && t.yamlKey == "stack" {
				t.yamlKey = "type"
			}
		}
	case "duration_ms", "type", "failureType", "code", "name":
	default:
		if text != "" && !strings.HasSuffix(text, ": |-") {
			t.text.add(text)
		}
	}
}

func (t *tap) closeTest() {
	if t.last != nil && t.last.Status == facts.Failed && t.last.Message == "" {
		t.describe(t.last, t.text.String())
	}
	t.last, t.text = nil, excerpt{}
}

func (t *tap) end() {
	t.closeTest()
	switch {
	case t.isNode:
		t.commit(nodeRunner, &t.batch, t.totals)
	case !t.declared || t.hasPlan && t.planned > 0 && t.results == 0 && !t.hints.isTest:
		t.discard(&t.batch)
	case t.complete():
		t.commit("TAP", &t.batch, t.leaves)
	default:
		t.cutShort("TAP", &t.batch)
	}
	t.tapRun = tapRun{}
}
