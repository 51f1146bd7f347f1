package node

import (
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

const nodeRunner = "node:test"

var (
	nodeResult = lazy.Regexp(`^(.*?)(✔|✖|﹣|▶|⚠) (.*) \(\d+(\.\d+)?ms\)(?: # (.*))?$`)
	scriptFile = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// nodeSpec reads the spec reporter of node:test, which names no files.
type nodeSpec struct {
	results.Scope
	nodeRun
	// recap is true while the failures are listed again after the totals.
	recap   bool
	failed  []*facts.Test
	recapAt facts.Test
	entry   results.Failure
}

type nodeRun struct {
	results.Batch
	running bool
	groups  headings
	totals  evidence.TestCounts
	summing bool
	// stray is what was printed since the last result, such as the error of a file that did not load.
	stray results.Excerpt
}

func (n *nodeSpec) Active() bool { return n.running || n.recap }

func (n *nodeSpec) Read(line string) bool {
	if line == "✖ failing tests:" {
		n.recap = true
		return true
	}
	if n.recap && n.readRecap(line) {
		return true
	}
	indent, text := results.IndentOf(line)
	switch {
	case strings.HasPrefix(line, "ℹ ") && n.readTotal(line[len("ℹ "):]):
	case strings.Contains(text, "ms)") && n.readResult(line):
	case strings.HasPrefix(text, "▶ "):
		n.entry.Close(n.Scope)
		if !n.running && indent == 0 {
			n.groups = nil
		}
		n.groups.enter(indent, text[len("▶ "):])
		return n.running
	case n.entry.Open && (indent > 0 || text == ""):
		n.entry.Read(n.Place, line)
	default:
		n.entry.Close(n.Scope)
		if text != "" && !strings.HasPrefix(text, "at ") && (n.running || n.Hints.Runs[nodeRunner]) {
			n.stray.Add(text)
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
	n.entry.Close(n.Scope)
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
	test := n.Add(&n.Batch, "", n.groups.name(indent, title), status)
	if test.Parent = isGroup; status == facts.Skipped {
		n.Describe(test, note)
	}
	if isFile(n.Place, title) && indent == 0 {
		wholeFile(n.Scope, test, title, n.stray.String())
	} else if status == facts.Failed {
		n.entry = results.Failure{Test: test, Open: true}
	}
	n.stray = results.Excerpt{}
	return true
}

func isFile(p results.Place, title string) bool {
	return strings.Contains(title, ".") && (filepath.IsAbs(title) || scriptFile().MatchString(title)) && p.Exists(p.Relative(title))
}

// wholeFile marks the one result that stands for a file which reported no tests, or crashed.
func wholeFile(s results.Scope, test *facts.Test, printed, output string) {
	test.Name, test.File = s.Relative(printed), s.Relative(printed)
	if test.Status == facts.Failed {
		s.Describe(test, output)
		s.Broke("", test.File, output)
	}
}

// nodeTotal adds a line such as "pass 3", and reports whether it was a total.
func nodeTotal(totals *evidence.TestCounts, text string) bool {
	word, digits, _ := strings.Cut(text, " ")
	if digits = strings.TrimSpace(digits); !results.StartsWithDigit(digits) {
		return false
	}
	switch word {
	case "pass":
		totals.Passed += results.Number(digits)
	case "fail", "cancelled":
		totals.Failed += results.Number(digits)
	case "skipped", "skip", "todo":
		totals.Skipped += results.Number(digits)
	case "tests", "suites", "duration_ms":
	default:
		return false
	}
	return true
}

func (n *nodeSpec) readTotal(text string) bool {
	if strings.HasPrefix(text, "tests ") {
		n.summing, n.totals = true, evidence.TestCounts{}
	}
	if !n.summing || !nodeTotal(&n.totals, text) {
		return false
	}
	if n.entry.Close(n.Scope); strings.HasPrefix(text, "duration_ms ") {
		n.failed = nil
		for _, test := range n.Tests {
			if test.Status == facts.Failed {
				n.failed = append(n.failed, test)
			}
		}
		n.Commit(nodeRunner, &n.Batch, n.totals)
		n.nodeRun = nodeRun{}
	}
	return true
}

// readRecap takes the errors from the closing list, the only place where newer versions print them.
func (n *nodeSpec) readRecap(line string) bool {
	switch {
	case strings.HasPrefix(line, "test at "):
		n.entry.Close(n.Scope)
		if m := results.ScriptFrame().FindStringSubmatch(line); m != nil {
			n.Locate(&n.recapAt, m[1], m[2])
		}
	case results.HasAnyPrefix(line, "✖ ", "⚠ ") && nodeResult().MatchString(line):
		n.entry.Close(n.Scope)
		title := nodeResult().FindStringSubmatch(line)[3]
		for i, test := range n.failed {
			if test != nil && (test.Name == title || strings.HasSuffix(test.Name, results.NameSeparator+title)) {
				if n.failed[i] = nil; test.Line == 0 {
					test.File, test.Line = n.recapAt.File, n.recapAt.Line
				}
				if test.Message == "" {
					n.entry = results.Failure{Test: test, Open: true}
				}
				break
			}
		}
		n.recapAt = facts.Test{}
	case line == "" || line[0] == ' ':
		n.entry.Read(n.Place, line)
	default:
		n.entry.Close(n.Scope)
		n.recap = false
	}
	return n.recap
}

func (n *nodeSpec) End() {
	if n.entry.Close(n.Scope); n.running {
		n.CutShort(nodeRunner, &n.Batch)
	}
}
