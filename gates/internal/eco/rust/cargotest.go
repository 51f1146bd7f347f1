package rust

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

const (
	cargoRunner = "cargo test"
	docTests    = " doc-tests"
)

var (
	cargoBinary  = lazy.Regexp(`^ +Running (?:unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]{16}(?:\.exe)?\)$`)
	cargoRunning = lazy.Regexp(`^running (\d+) tests?$`)
	docTestLine  = lazy.Regexp(`^(\S+) - (.*?) ?\(line (\d+)\)`)
	rustPanic    = lazy.Regexp(`panicked at (?:'.*', )?(\S+):(\d+):\d+:?$`)
	nextestLine  = lazy.Regexp(`^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|SKIP|TIMEOUT|ABORT|SIG[A-Z]+) \[([^\]]*)\] +(?:\([ \d/─]+\) +)?(\S+) +(\S+)$`)
)

type cargoTest struct {
	results.Run
	suite string
	// stopped means that cargo gave up at a failing binary, and ran none after it.
	stopped bool
	// The rest is about one binary.
	nested int
	// byLabel finds a failure by the name that was printed, line number included.
	byLabel   map[string]*facts.Test
	pending   *facts.Test
	reporting bool
	entry     rustFailure
	stray     results.Excerpt
}

// Active asks for more than Running, since other programs also say "running 3 tests".
func (c *cargoTest) Active() bool {
	return c.Running && (c.suite != "" || len(c.Tests) > 0 || c.Hints.Runs["cargo"])
}

// suiteOf reads the line with which cargo starts a binary, and gives "" for any other.
func suiteOf(line string) string {
	if crate, ok := strings.CutPrefix(line, "   Doc-tests "); ok {
		return crate + docTests
	} else if strings.HasPrefix(line, "     Running ") && cargoBinary().MatchString(line) {
		m := cargoBinary().FindStringSubmatch(line)
		return m[2] + " " + m[1]
	}
	return ""
}

// nameOf takes the line number out of a doc test's label, and also returns the match of docTestLine.
func nameOf(label string) (name string, doc []string) {
	if m := results.Submatch(label, "(line ", docTestLine); m != nil && strings.HasSuffix(label, ")") {
		return strings.TrimSuffix(m[1]+" - "+m[2], " - "), m
	}
	return label, nil
}

func (c *cargoTest) Read(line string) bool {
	switch suite := suiteOf(line); {
	case suite != "":
		c.abandon()
		c.suite = suite
	case strings.HasPrefix(line, "running ") && cargoRunning().MatchString(line):
		if c.Running && c.suite != "" {
			c.nested++
		} else {
			c.abandon()
			c.Running = true
		}
	case results.HasAnyPrefix(line, "error: test failed, to rerun", "error: doctest failed, to rerun"):
		c.abandon()
		c.stopped = true
	case strings.HasPrefix(line, "error: ") && results.ContainsAny(line, " target failed:", " targets failed:"):
		c.stopped = false
	case !c.Running:
		return false
	case strings.HasPrefix(line, "test result: "):
		if c.nested > 0 {
			c.nested--
			break
		}
		c.entry.close(c.Scope)
		if strings.HasSuffix(c.suite, docTests) {
			// They end in any order, and those of one item share a name.
			slices.SortStableFunc(c.Tests, func(a, b *facts.Test) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Line, b.Line)) })
		}
		// Only the binary's time is printed, so each test gets an equal share.
		_, took, _ := strings.Cut(strings.TrimSuffix(line, "s"), "finished in ")
		for _, test := range c.Tests {
			test.Took = results.Seconds(took) / time.Duration(len(c.Tests))
		}
		c.Commit(results.CountWords(line))
		c.nextBinary()
	case c.nested > 0:
	case line == "failures:" || line == "successes:":
		c.entry.close(c.Scope)
		c.reporting = true
	case c.reporting:
		c.readReport(line)
	default:
		c.readProgress(line)
		return c.Active()
	}
	return true
}

func (c *cargoTest) nextBinary() {
	*c = cargoTest{Run: c.NewRun(cargoRunner), suite: c.suite, stopped: c.stopped}
}

func (c *cargoTest) readProgress(line string) {
	ending := line
	if rest, ok := strings.CutPrefix(line, "test "); ok && strings.Contains(rest, " ...") {
		label, after, _ := strings.Cut(rest, " ...")
		c.pending, ending = c.test(label), strings.TrimSpace(after)
	}
	switch {
	case c.pending == nil:
		c.stray.Add(line)
		return
	case ending == "ok" || results.HasAnyPrefix(ending, "ok <", "bench:"):
		c.Settle(c.pending, facts.Passed)
	case strings.HasPrefix(ending, "FAILED"):
		c.Settle(c.pending, facts.Failed)
	case strings.HasPrefix(ending, "ignored"):
		c.Settle(c.pending, facts.Skipped)
		c.Describe(c.pending, strings.TrimPrefix(ending[len("ignored"):], ", "))
	default:
		c.stray.Add(ending)
		return
	}
	c.pending = nil
}

func (c *cargoTest) test(label string) *facts.Test {
	for _, mode := range []string{" - should panic", " - compile fail", " - compile"} {
		label = strings.TrimSuffix(label, mode)
	}
	name, doc := nameOf(label)
	test := &facts.Test{Suite: c.suite, Name: name, Status: facts.Unfinished}
	if doc != nil {
		c.Locate(test, doc[1], doc[3])
	}
	if c.Keep(test) {
		if c.byLabel == nil {
			c.byLabel = map[string]*facts.Test{}
		}
		c.byLabel[strings.Clone(label)] = test
	}
	return test
}

func (c *cargoTest) readReport(line string) {
	label, ok := strings.CutPrefix(line, "---- ")
	if label, isHeader := strings.CutSuffix(label, " stdout ----"); ok && isHeader {
		c.entry.close(c.Scope)
		if c.entry.test = c.byLabel[label]; c.entry.test == nil {
			c.entry.test = c.test(label)
		}
		if c.entry.test.Status == facts.Unfinished {
			c.Settle(c.entry.test, facts.Failed)
		}
		return
	}
	c.entry.read(c.Place, line)
}

// abandon ends a binary that never printed its result.
func (c *cargoTest) abandon() {
	if c.Active() {
		c.entry.close(c.Scope)
		c.Broke(c.suite, "", cmp.Or(strings.TrimSpace(c.stray.String()), "the test binary exited before its tests ended"))
		c.CutShort()
	}
	c.nextBinary()
}

func (c *cargoTest) End() {
	c.abandon()
	c.Report.Partial = c.Report.Partial || c.stopped
}

// A rustFailure gathers a panic's text and place, without its backtrace.
type rustFailure struct {
	test      *facts.Test
	text      results.Excerpt
	backtrace bool
}

func (f *rustFailure) read(at results.Place, line string) {
	switch {
	case f.test == nil || line == "" || strings.Contains(line, "RUST_BACKTRACE"):
	case strings.Contains(line, "panicked at ") && rustPanic().MatchString(line):
		if m := rustPanic().FindStringSubmatch(line); f.test.Line == 0 {
			at.Locate(f.test, m[1], m[2])
		}
		f.text, f.backtrace = results.Excerpt{}, false
	case strings.HasSuffix(line, "stack backtrace:"):
		f.backtrace = true
	case !f.backtrace:
		f.text.Add(line)
	}
}

func (f *rustFailure) close(s results.Scope) {
	if f.test != nil && f.test.Status == facts.Failed {
		s.Describe(f.test, f.text.String())
	}
	*f = rustFailure{}
}

type nextest struct {
	results.Run
	entry rustFailure
}

func (n *nextest) Read(line string) bool {
	switch {
	case strings.HasPrefix(line, "    Starting ") && strings.Contains(line, " across ") && strings.Contains(line, " binar"):
		n.Running = true
	case !n.Running:
		return false
	case strings.HasPrefix(line, "     Summary ["):
		n.entry.close(n.Scope)
		totals := results.CountWords(line)
		// Ignored tests are counted but not listed.
		n.Named.Skipped = totals.Skipped
		n.Commit(totals)
	case strings.Contains(line, "] ") && nextestLine().MatchString(line):
		n.entry.close(n.Scope)
		m := nextestLine().FindStringSubmatch(line)
		status := cmp.Or(results.Marks{Passed: "PASS LEAK", Skipped: "SKIP"}.Status(m[1]), facts.Failed)
		n.entry.test = n.Add(m[3], m[4], status)
		n.entry.test.Took = results.Seconds(strings.TrimSuffix(m[2], "s"))
	case !results.HasAnyPrefix(line, "────", "  Cancelling "):
		n.entry.read(n.Place, strings.TrimPrefix(line, "    "))
	}
	return true
}
