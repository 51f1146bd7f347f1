package node

import (
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

const nodeRunner = "node:test"

var (
	nodeResult = lazy.Regexp(`^(.*?)(✔|✖|﹣|▶|⚠) (.*) \((\d+(\.\d+)?ms)\)(?: # (.*))?$`)
	scriptFile = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// nodeSpec reads the spec reporter of node:test, which names no files.
type nodeSpec struct {
	results.Run
	groups  headings
	totals  evidence.TestCounts
	summing bool
	// unrun counts the files that a part did not run, which the totals have as passes.
	unrun int
	// stray is what was printed since the last result, such as the error of a file that did not load.
	stray results.Excerpt
	// recap is true while the failures are listed again after the totals.
	recap   bool
	failed  []*facts.Test
	recapAt facts.Test
}

func (n *nodeSpec) Active() bool { return n.Running || n.recap }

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
		n.CloseEntry()
		if !n.Running && indent == 0 {
			n.groups = nil
		}
		n.groups.enter(indent, text[len("▶ "):])
		return n.Running
	case n.Entry.Open && (indent > 0 || text == ""):
		n.Entry.Read(n.Place, line)
	default:
		n.CloseEntry()
		if text != "" && !strings.HasPrefix(text, "at ") && (n.Running || n.Hints.Runs[nodeRunner] || text == leftOutNote || text == listedNote) {
			n.stray.Add(text)
		}
		return n.Running
	}
	return true
}

func (n *nodeSpec) readResult(line string) bool {
	m := nodeResult().FindStringSubmatch(line)
	// Only node:test gives times to a fraction of a microsecond.
	if m == nil || !n.Running && len(m[5]) < 4 {
		return false
	}
	n.CloseEntry()
	n.Running = true
	indent, title, note := len(m[1])-len(strings.TrimRight(m[1], " ")), m[3], m[6]
	status := results.Marks{Passed: "✔ ▶", Failed: "✖", Skipped: "﹣ ⚠"}.Status(m[2])
	if note != "" {
		status = facts.Skipped
	}
	n.groups.leave(indent + 1)
	isGroup := len(n.groups) > 0 && n.groups[len(n.groups)-1] == heading{indent, title}
	test := n.Add("", n.groups.name(indent, title), status)
	test.Took = results.Duration(m[4])
	if test.Parent = isGroup; status == facts.Skipped {
		n.Describe(test, note)
	}
	if isFile(n.Place, title) && indent == 0 {
		wholeFile(n.Scope, test, title, n.stray.String())
		if settleUnrun(&n.Run, test, n.stray.String()) {
			n.unrun++
		}
	} else if status == facts.Failed {
		n.Entry = results.Failure{Test: test, Open: true}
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
	if n.CloseEntry(); strings.HasPrefix(text, "duration_ms ") {
		n.failed = lists.Filter(n.Tests, func(t *facts.Test) bool { return t.Status == facts.Failed })
		n.totals.Passed = max(0, n.totals.Passed-n.unrun)
		n.Commit(n.totals)
		n.groups, n.summing, n.stray, n.unrun = nil, false, results.Excerpt{}, 0
	}
	return true
}

// readRecap takes the errors from the closing list, the only place where newer versions print them.
func (n *nodeSpec) readRecap(line string) bool {
	switch {
	case strings.HasPrefix(line, "test at "):
		n.CloseEntry()
		if m := results.ScriptFrame().FindStringSubmatch(line); m != nil {
			n.Locate(&n.recapAt, m[1], m[2])
		}
	case results.HasAnyPrefix(line, "✖ ", "⚠ ") && nodeResult().MatchString(line):
		n.CloseEntry()
		title := nodeResult().FindStringSubmatch(line)[3]
		for i, test := range n.failed {
			if test != nil && (test.Name == title || strings.HasSuffix(test.Name, results.NameSeparator+title)) {
				if n.failed[i] = nil; test.Line == 0 {
					test.File, test.Line = n.recapAt.File, n.recapAt.Line
				}
				if test.Message == "" {
					n.Entry = results.Failure{Test: test, Open: true}
				}
				break
			}
		}
		n.recapAt = facts.Test{}
	case line == "" || line[0] == ' ':
		n.Entry.Read(n.Place, line)
	default:
		n.CloseEntry()
		n.recap = false
	}
	return n.recap
}
