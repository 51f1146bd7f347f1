package node

import (
	"cmp"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

const tapRunner = "TAP"

var (
	tapResult = lazy.Regexp(`^(not )?ok(?: (\d+))?(?: -)?(?: (.*?))??(?: +# *(?i:(skip|todo)\S*) ?(.*)| # time=.*)?$`)
	tapPlan   = lazy.Regexp(`^1\.\.(\d+)(?: *#.*)?$`)
)

// tap reads the Test Anything Protocol, with node:test's additions.
type tap struct {
	results.Run
	// declared means that a version or a plan was seen. "ok 1" alone could be anything.
	declared, hasPlan bool
	planned, results  int
	// children holds, for each deeper indent, where its tests begin.
	children  []tapLevel
	leaves    evidence.TestCounts
	last      *facts.Test
	inYAML    bool
	yamlKey   string
	yamlDepth int
	text      results.Excerpt
	comments  results.Excerpt
	totals    evidence.TestCounts
	// unrun counts the files that a part did not run, which the totals have as passes.
	unrun int
}

type tapLevel struct{ indent, start int }

func (t *tap) Active() bool { return t.declared && (t.results > 0 || !t.hasPlan) }

func (t *tap) complete() bool { return t.hasPlan && t.results >= t.planned }

func (t *tap) Read(line string) bool {
	indent, text := results.IndentOf(line)
	switch {
	case t.inYAML:
		t.readYAML(indent, text)
	case strings.HasPrefix(line, "TAP version "):
		t.End()
		t.declared = true
	case strings.HasPrefix(line, "1..") && tapPlan().MatchString(line):
		if t.hasPlan {
			t.End()
		}
		t.declared, t.hasPlan, t.planned = true, true, results.Number(tapPlan().FindStringSubmatch(line)[1])
	case results.HasAnyPrefix(text, "ok", "not ok") && (t.declared || results.HasAnyPrefix(text, "ok 1", "not ok 1") || t.results > 0) && t.readResult(indent, text):
	case !t.declared && t.results == 0:
		return false
	case text == "---" && t.last != nil && indent > 0:
		t.inYAML, t.yamlDepth = true, indent
	case strings.HasPrefix(line, "Bail out!"):
		t.Broke("", "", line)
		t.declared, t.hasPlan = true, false
		t.End()
	case strings.HasPrefix(text, "#"):
		t.readComment(indent, strings.TrimSpace(text[1:]))
	case t.complete() && text != "":
		t.End()
		return false
	default:
		return t.Active()
	}
	return true
}

func (t *tap) readComment(indent int, text string) {
	switch {
	case indent == 0 && t.complete() && nodeTotal(&t.totals, text):
		if strings.HasPrefix(text, "duration_ms ") {
			t.Runner = nodeRunner
			t.End()
		}
	case strings.HasPrefix(text, "Subtest"):
		t.closeTest()
	case t.last != nil && t.last.Status == facts.Failed:
		t.text.Add(text)
	case !strings.HasPrefix(text, "at "):
		t.comments.Add(text)
	}
}

func (t *tap) readResult(indent int, text string) bool {
	m := tapResult().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	if indent == 0 && m[2] == "1" && t.complete() {
		t.End()
	}
	t.closeTest()
	status := facts.Passed
	if m[4] != "" {
		status = facts.Skipped
	} else if m[1] != "" {
		status = facts.Failed
	}
	title := cmp.Or(strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(m[3]), m[2], "unnamed")
	start, isParent := len(t.Tests), false
	for len(t.children) > 0 && t.children[len(t.children)-1].indent > indent {
		start, isParent = t.children[len(t.children)-1].start, true
		t.children = t.children[:len(t.children)-1]
	}
	for _, child := range t.Tests[start:] {
		if t.TextBytes += len(title); t.TextBytes < results.MaxTextBytes {
			child.Name = t.Scrub(title) + results.NameSeparator + child.Name
		}
	}
	if len(t.children) == 0 || t.children[len(t.children)-1].indent < indent {
		t.children = append(t.children, tapLevel{indent, start})
	}
	t.last = t.Add("", title, status)
	if t.last.Parent = isParent; !isParent || status == facts.Failed && t.leaves.Failed == 0 {
		results.Tally(&t.leaves, status, 1)
	}
	if status == facts.Skipped {
		t.Describe(t.last, m[5])
	}
	if indent == 0 {
		if t.results++; !isParent && isFile(t.Place, title) {
			wholeFile(t.Scope, t.last, title, t.comments.String())
			if settleUnrun(&t.Run, t.last, t.comments.String()) {
				t.unrun++
			}
		}
	}
	t.comments = results.Excerpt{}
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
	if ms, ok := strings.CutPrefix(text, "duration_ms: "); ok && indent == t.yamlDepth {
		t.last.Took = results.Duration(ms + "ms")
	}
	if t.last.Status != facts.Failed {
		return
	}
	switch t.yamlKey {
	case "location", "at", "stack":
		if m := results.ScriptFrame().FindStringSubmatch(strings.TrimRight(text, `'"`)); m != nil && (t.last.Line == 0 || t.yamlKey == "stack") {
			before := *t.last
			if t.Locate(t.last, strings.TrimLeft(m[1], `'"`), m[2]); *t.last != before && t.yamlKey == "stack" {
				t.yamlKey = "type"
			}
		}
	case "duration_ms", "type", "failureType", "code", "name":
	default:
		if text != "" && !strings.HasSuffix(text, ": |-") {
			t.text.Add(text)
		}
	}
}

func (t *tap) closeTest() {
	if t.last != nil && t.last.Status == facts.Failed && t.last.Message == "" {
		t.Describe(t.last, t.text.String())
	}
	t.last, t.text = nil, results.Excerpt{}
}

func (t *tap) End() {
	t.closeTest()
	switch {
	case t.Runner == nodeRunner:
		t.totals.Passed = max(0, t.totals.Passed-t.unrun)
		t.Commit(t.totals)
	case !t.declared || t.hasPlan && t.planned > 0 && t.results == 0 && !t.Hints.IsTest:
		t.Discard()
	case t.complete():
		t.Commit(t.leaves)
	default:
		t.CutShort()
	}
	*t = tap{Run: t.NewRun(tapRunner)}
}
