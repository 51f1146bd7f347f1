package results

import (
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

const nodeRunner = "node:test"

var (
	nodeResult = lazy.Regexp(`^(.*?)(✔|✖|﹣|▶|⚠) (.*) \(\d+(\.\d+)?ms\)(?: # (.*))?$`)
	scriptFile = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// nodeSpec reads the spec reporter of node:test, which names no files.
type nodeSpec struct {
	scope
	nodeRun
	// recap is true while the failures are listed again after the totals.
	recap   bool
	failed  []*facts.Test
	recapAt facts.Test
	entry   failure
}

type nodeRun struct {
	batch
	running bool
	groups  outline
	totals  counts
	summing bool
	// stray is what was printed since the last result, such as the error of a file that did not load.
	stray excerpt
}

func (n *nodeSpec) active() bool { return n.running || n.recap }

func (n *nodeSpec) read(line string) bool {
	if line == "✖ failing tests:" {
		n.recap = true
		return true
	}
	if n.recap && n.readRecap(line) {
		return true
	}
	indent, text := indentOf(line)
	switch {
	case strings.HasPrefix(line, "ℹ ") && n.readTotal(line[len("ℹ "):]):
	case strings.Contains(text, "ms)") && n.readResult(line):
	case strings.HasPrefix(text, "▶ "):
		n.entry.close(n.scope)
		if !n.running && indent == 0 {
			n.groups = nil
		}
		n.groups.enter(indent, text[len("▶ "):])
		return n.running
	case n.entry.open && (indent > 0 || text == ""):
		n.entry.read(n.place, line)
	default:
		n.entry.close(n.scope)
		if text != "" && !strings.HasPrefix(text, "at ") && (n.running || n.hints.runs[nodeRunner]) {
			n.stray.add(text)
		}
		return n.running
	}
	return true
}

func (n *nodeSpec) readResult(line string) bool {
	m := nodeResult().FindStringSubmatch(line)
	// Only node:test gives times to a fraction of a microsecond.
	if m == nil || !n.running && len(m[4]) < 4 {
		return false
	}
	n.entry.close(n.scope)
	n.running = true
	indent, title, note := len(m[1])-len(strings.TrimRight(m[1], " ")), m[3], m[5]
	status := facts.Passed
	if m[2] == "﹣" || m[2] == "⚠" || note != "" {
		status = facts.Skipped
	} else if m[2] == "✖" {
		status = facts.Failed
	}
	n.groups.leave(indent + 1)
	isGroup := len(n.groups) > 0 && n.groups[len(n.groups)-1] == heading{indent, title}
	test := n.add(&n.batch, "", n.groups.name(indent, title), status)
	if test.Parent = isGroup; status == facts.Skipped {
		n.describe(test, note)
	}
	if n.isFile(title) && indent == 0 {
		n.wholeFile(test, title, n.stray.String())
	} else if status == facts.Failed {
		n.entry = failure{test: test, open: true}
	}
	n.stray = excerpt{}
	return true
}

func (p place) isFile(title string) bool {
	return strings.Contains(title, ".") && (filepath.IsAbs(title) || scriptFile().MatchString(title)) && p.exists(p.file(title))
}

// wholeFile marks the one result that stands for a file which reported no tests, or crashed.
func (s scope) wholeFile(test *facts.Test, printed, output string) {
	test.Name, test.File = s.file(printed), s.file(printed)
	if test.Status == facts.Failed {
		s.describe(test, output)
		s.broke("", test.File, output)
	}
}

// nodeTotal adds a line such as "pass 3", and reports whether it was a total.
func nodeTotal(totals *counts, text string) bool {
	word, digits, _ := strings.Cut(text, " ")
	if digits = strings.TrimSpace(digits); !startsWithDigit(digits) {
		return false
	}
	switch word {
	case "pass":
		totals.Passed += number(digits)
	case "fail", "cancelled":
		totals.Failed += number(digits)
	case "skipped", "skip", "todo":
		totals.Skipped += number(digits)
	case "tests", "suites", "duration_ms":
	default:
		return false
	}
	return true
}

func (n *nodeSpec) readTotal(text string) bool {
	if strings.HasPrefix(text, "tests ") {
		n.summing, n.totals = true, counts{}
	}
	if !n.summing || !nodeTotal(&n.totals, text) {
		return false
	}
	if n.entry.close(n.scope); strings.HasPrefix(text, "duration_ms ") {
		n.failed = nil
		for _, test := range n.tests {
			if test.Status == facts.Failed {
				n.failed = append(n.failed, test)
			}
		}
		n.commit(nodeRunner, &n.batch, n.totals)
		n.nodeRun = nodeRun{}
	}
	return true
}

// readRecap takes the errors from the closing list, the only place where newer versions print them.
func (n *nodeSpec) readRecap(line string) bool {
	switch {
	case strings.HasPrefix(line, "test at "):
		n.entry.close(n.scope)
		if m := scriptFrame().FindStringSubmatch(line); m != nil {
			n.locate(&n.recapAt, m[1], m[2])
		}
	case hasAnyPrefix(line, "✖ ", "⚠ ") && nodeResult().MatchString(line):
		n.entry.close(n.scope)
		title := nodeResult().FindStringSubmatch(line)[3]
		for i, test := range n.failed {
			if test != nil && (test.Name == title || strings.HasSuffix(test.Name, nameSeparator+title)) {
				if n.failed[i] = nil; test.Line == 0 {
					test.File, test.Line = n.recapAt.File, n.recapAt.Line
				}
				if test.Message == "" {
					n.entry = failure{test: test, open: true}
				}
				break
			}
		}
		n.recapAt = facts.Test{}
	case line == "" || line[0] == ' ':
		n.entry.read(n.place, line)
	default:
		n.entry.close(n.scope)
		n.recap = false
	}
	return n.recap
}

func (n *nodeSpec) end() {
	if n.entry.close(n.scope); n.running {
		n.cutShort(nodeRunner, &n.batch)
	}
}
