package python

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

const pytestWords = `PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|LISTED`

var (
	pytestTotals   = lazy.Regexp(`^(?:no tests (?:ran|collected)|[\d/]+ tests? collected|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, \d+ [a-z ]+)*) in \d[\d.]*(?:s| seconds)(?: \([\d:]+\))?$`)
	pytestStart    = lazy.Regexp(`^([^\s:]+\.\w+)::([^\s\[]+(?:\[.*?\])?)(?: <- \S+)?(?: (.*))?$`)
	pytestEnding   = lazy.Regexp(`^(` + pytestWords + `)(?: \((.*)\))?(?: *\[[ \d%/]+\]| +[\d.]+[mu]?s)?$`)
	pytestListed   = lazy.Regexp(`^(?:\[gw\d+\] (?:\[[ \d%/]+\] )?)?(` + pytestWords + `|SUBFAIL\S*?(?: ?[(\[].*[)\]])?) ([^\s:]+\.\w+)::([^\s\[]+(?:\[.*?\])?)(?: - (.*)| .*)?$`)
	pytestSkip     = lazy.Regexp(`^SKIPPED \[\d+\] ([^\s:]+):(\d+): (.*)`)
	pytestProgress = lazy.Regexp(`^[.FEsxX]+ +\[ *\d+%\]$`)
	pytestTime     = lazy.Regexp(`^([\d.]+s) (?:setup|call|teardown) +(.+)$`)
	pytestFrame    = lazy.Regexp(`^(\S+\.\w+):(\d+):(?: |$)`)
)

type pytest struct {
	results.Run
	hasHeader, reachedEnd bool
	// nested counts the sessions that a test is printing.
	nested int
	// section is the title of the last banner, and empty while tests run.
	section string
	byID    map[string]*facts.Test
	files   map[string]bool
	pending *facts.Test
	// The rest is one entry of the FAILURES or ERRORS section.
	title         string
	errors, other results.Excerpt
	frame         facts.Test
	captured      bool
	unloaded      int
}

func pytestStatus(word string) facts.Status {
	if word == "LISTED" {
		return facts.Listed
	}
	return cmp.Or(results.Marks{Passed: "PASSED XPASS", Skipped: "SKIPPED XFAIL"}.Status(word), facts.Failed)
}

// banner returns the title of a line like "==== title ====".
func banner(line string, rule byte) (string, bool) {
	if len(line) < 5 || line[0] != rule || line[len(line)-1] != rule {
		return "", false
	}
	title := strings.Trim(line, string(rule))
	if len(title) < 3 || title[0] != ' ' || title[len(title)-1] != ' ' {
		return "", false
	}
	return title[1 : len(title)-1], true
}

func (p *pytest) Read(line string) bool {
	title, isBanner := banner(line, '=')
	if !isBanner {
		title = line
	}
	switch {
	case strings.HasSuffix(line, "==") && strings.Contains(line, "= test session starts ="):
		if p.Running {
			p.nested++
		} else {
			p.Running, p.hasHeader = true, true
		}
	case (isBanner || !p.hasHeader) && isPytestTotals(title):
		if p.nested > 0 {
			p.nested--
		} else {
			_, took, _ := strings.Cut(title, " in ")
			took, _, _ = strings.Cut(took, " ")
			results.Spread(p.Tests, results.Duration(took))
			p.finish(results.CountWords(title))
		}
	case p.nested > 0:
	case !p.Running && !p.beginsQuietly(line, title, isBanner):
		return false
	case isBanner && (p.section != "" || p.pending == nil || title == "FAILURES" || title == "ERRORS" || title == "short test summary info" ||
		title == "slowest durations"):
		p.closeEntry()
		p.section = title
	case strings.HasPrefix(line, "Results (") && strings.HasSuffix(line, "s):"):
		// pytest-pretty prints this in place of the totals.
		p.finishUncounted()
	case strings.HasPrefix(line, "!!!"):
		p.readInterruption(line)
	case strings.HasPrefix(line, "INTERNALERROR> "):
		p.other.Add(strings.TrimPrefix(line, "INTERNALERROR> "))
	case p.section == "":
		p.readProgress(line)
	case p.section == "FAILURES" || p.section == "ERRORS":
		p.readEntry(line)
	case p.section == "short test summary info":
		p.readListed(line)
	case strings.HasPrefix(p.section, "slowest "):
		if m := pytestTime().FindStringSubmatch(line); m != nil && p.byID[m[2]] != nil {
			p.byID[m[2]].Took += results.Duration(m[1])
		}
	}
	return true
}

func isPytestTotals(text string) bool {
	return (results.StartsWithDigit(text) || strings.HasPrefix(text, "no tests ")) &&
		results.HasAnyPrefix(strings.TrimLeft(text, "0123456789/"), "no tests ", " passed", " failed", " skipped", " deselected", " x", " error", " warning", " test") &&
		pytestTotals().MatchString(text)
}

// beginsQuietly recognises a session that has no header, as under -q.
func (p *pytest) beginsQuietly(line, title string, isBanner bool) bool {
	switch {
	case strings.HasPrefix(line, "ImportError while loading conftest "):
		p.Recognise("pytest")
		p.Broke("", "", line)
	case isBanner:
		p.Running = title == "short test summary info" || p.Hints.Runs["pytest"] && (title == "ERRORS" || title == "FAILURES")
	case strings.HasSuffix(line, "%]"):
		p.Running = pytestProgress().MatchString(line) || strings.Contains(line, ".py::") && pytestStart().MatchString(line)
	}
	return p.Running
}

func (p *pytest) readInterruption(line string) {
	title, _ := banner(line, '!')
	switch {
	case results.ContainsAny(title, "stopping after", "during collection"):
		p.Report.Partial = true
	case results.ContainsAny(title, "Interrupt", "Exit"):
		p.Report.CutShort = true
	}
}

func (p *pytest) readProgress(line string) {
	p.reachedEnd = p.reachedEnd || strings.HasSuffix(line, "[100%]")
	if strings.HasPrefix(line, "[gw") {
		p.readListed(line)
		return
	}
	if m := results.Submatch(line, "::", pytestStart); m != nil {
		p.pending, line = p.test(m[1], m[2]), m[3]
	}
	if p.pending == nil || !results.HasAnyPrefix(line, "PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "LISTED") {
		return
	}
	if m := pytestEnding().FindStringSubmatch(line); m != nil {
		p.record(p.pending, pytestStatus(m[1]))
		if m[2] != "" && p.pending.Status == facts.Skipped {
			p.Describe(p.pending, m[2])
		}
		p.pending = nil
	}
}

func (p *pytest) test(file, name string) *facts.Test {
	id := file + "::" + name
	if test := p.byID[id]; test != nil {
		return test
	}
	if p.byID == nil {
		p.byID, p.files = map[string]*facts.Test{}, map[string]bool{}
	}
	test := &facts.Test{Suite: p.Relative(file), Name: name, Status: facts.Unfinished}
	if p.Keep(test) {
		p.byID[id], p.files[test.Suite], test.File = test, true, test.Suite
	}
	return test
}

// record keeps a test failed, as when it passes and its teardown does not.
func (p *pytest) record(test *facts.Test, status facts.Status) {
	if test.Status != facts.Failed {
		p.Settle(test, status)
	}
}

func (p *pytest) readListed(line string) {
	if strings.HasPrefix(line, "SKIPPED [") {
		// A file that skips itself has no tests to name.
		if m := pytestSkip().FindStringSubmatch(line); m != nil && len(p.files) > 0 && !p.files[p.Relative(m[1])] && isPythonTestFile(m[1]) {
			p.Describe(p.Add(p.Relative(m[1]), p.Relative(m[1]), facts.Skipped), m[3])
		}
		return
	}
	if m := results.Submatch(line, "::", pytestListed); m != nil {
		test := p.test(m[2], m[3])
		if p.record(test, pytestStatus(m[1])); test.Message == "" && test.Status != facts.Passed {
			p.Describe(test, m[4])
		}
	}
}

func isPythonTestFile(file string) bool {
	base := file[strings.LastIndexByte(file, '/')+1:]
	return strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py")
}

func (p *pytest) readEntry(line string) {
	if title, ok := banner(line, '_'); ok && !strings.HasPrefix(title, "_ ") {
		p.closeEntry()
		p.title = title
		return
	}
	switch {
	case p.captured || line == "":
	case strings.HasPrefix(line, "-") && strings.Contains(line, "- Captured "):
		p.captured = true
	case strings.HasPrefix(line, "E "):
		p.errors.Add(strings.TrimSpace(line[1:]))
	default:
		p.other.Add(line)
		if line[0] != ' ' && p.frame.Line == 0 {
			if m := pytestFrame().FindStringSubmatch(line); m != nil {
				p.Locate(&p.frame, m[1], m[2])
			}
		}
	}
}

func (p *pytest) closeEntry() {
	message := cmp.Or(p.errors.String(), p.other.String())
	if file, ok := strings.CutPrefix(p.title, "ERROR collecting "); ok {
		p.unloaded++
		p.Broke(p.Relative(file), p.Relative(file), message)
	} else if p.title != "" {
		title := p.title
		for _, prefix := range []string{"ERROR at setup of ", "ERROR at teardown of ", "[doctest] "} {
			title = strings.TrimPrefix(title, prefix)
		}
		test := p.Undescribed(func(t *facts.Test) bool {
			name := strings.ReplaceAll(t.Name, "::", ".")
			return name == title || strings.HasPrefix(title, name+" ")
		})
		if p.Describe(test, message); test != nil && p.frame.Line > 0 {
			test.File, test.Line = p.frame.File, p.frame.Line
		}
	}
	p.title, p.errors, p.other, p.frame, p.captured = "", results.Excerpt{}, results.Excerpt{}, facts.Test{}, false
}

// closeSession also reports an internal error, which stands outside any section.
func (p *pytest) closeSession() {
	if p.section == "" && !p.other.Empty() {
		p.Broke("", "", p.other.String())
	}
	p.closeEntry()
}

func (p *pytest) finish(totals evidence.TestCounts) {
	p.closeSession()
	totals.Failed = max(0, totals.Failed-p.unloaded)
	// Under -s, a result can be lost in the test's own output.
	p.Tests = slices.DeleteFunc(p.Tests, func(t *facts.Test) bool { return t.Status == facts.Unfinished && !p.Report.CutShort })
	// One test can fail several times over, in its subtests or its teardown.
	if p.Named.Failed > 0 && p.Named.Failed < totals.Failed && p.Named.Passed+p.Named.Failed >= totals.Passed && p.Named.Skipped >= totals.Skipped {
		p.Named = totals
	}
	p.Commit(totals)
	*p = pytest{Run: p.Run}
}

// finishUncounted ends a session whose settings leave the totals out.
func (p *pytest) finishUncounted() {
	if p.Named.Passed == 0 {
		p.Report.Partial, p.Uncounted = true, true
	}
	p.finish(results.Sum(p.Named, evidence.TestCounts{Failed: p.unloaded}))
}

func (p *pytest) End() {
	if p.reachedEnd && !p.hasHeader {
		p.finishUncounted()
	} else if p.Running {
		p.closeSession()
		p.CutShort()
	}
}
