package rust

import (
	"cmp"
	"slices"
	"strings"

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
	nextestLine  = lazy.Regexp(`^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|SKIP|TIMEOUT|ABORT|SIG[A-Z]+) \[[^\]]*\] +(?:\([ \d/─]+\) +)?(\S+) +(\S+)$`)
)

type cargoTest struct {
	results.Scope
	suite string
	cargoBinaryRun
	// stopped means that cargo gave up at a failing binary, and ran none after it.
	stopped bool
}

type cargoBinaryRun struct {
	results.Batch
	running bool
	nested  int
	// byLabel finds a failure by the name that was printed, line number included.
	byLabel   map[string]*facts.Test
	pending   *facts.Test
	reporting bool
	entry     rustFailure
	stray     results.Excerpt
}

func (c *cargoTest) Active() bool {
	return c.running && (c.suite != "" || len(c.Tests) > 0 || c.Hints.Runs["cargo"])
}

func (c *cargoTest) Read(line string) bool {
	switch {
	case strings.HasPrefix(line, "     Running ") && cargoBinary().MatchString(line):
		m := cargoBinary().FindStringSubmatch(line)
		c.begin(m[2] + " " + m[1])
	case strings.HasPrefix(line, "   Doc-tests "):
		c.begin(strings.TrimPrefix(line, "   Doc-tests ") + docTests)
	case strings.HasPrefix(line, "running ") && cargoRunning().MatchString(line):
		if c.running && c.suite != "" {
			c.nested++
		} else {
			c.abandon()
			c.running = true
		}
	case results.HasAnyPrefix(line, "error: test failed, to rerun", "error: doctest failed, to rerun"):
		c.abandon()
		c.stopped = true
	case strings.HasPrefix(line, "error: ") && results.ContainsAny(line, " target failed:", " targets failed:"):
		c.stopped = false
	case !c.running:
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
		c.Commit(cargoRunner, &c.Batch, results.CountWords(line))
		c.cargoBinaryRun = cargoBinaryRun{}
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

func (c *cargoTest) begin(suite string) {
	c.abandon()
	c.suite = suite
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
	test := &facts.Test{Suite: c.suite, Name: label, Status: facts.Unfinished}
	if strings.HasSuffix(label, ")") {
		if m := docTestLine().FindStringSubmatch(label); m != nil {
			test.Name = strings.TrimSuffix(m[1]+" - "+m[2], " - ")
			c.Locate(test, m[1], m[3])
		}
	}
	if c.Keep(&c.Batch, test) {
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
	// Other programs also say "running 3 tests".
	if c.running && (c.suite != "" || len(c.Tests) > 0 || c.Hints.Runs["cargo"]) {
		c.entry.close(c.Scope)
		c.Broke(c.suite, "", cmp.Or(strings.TrimSpace(c.stray.String()), "the test binary exited before its tests ended"))
		c.CutShort(cargoRunner, &c.Batch)
	}
	c.cargoBinaryRun = cargoBinaryRun{}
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
	results.Scope
	results.Batch
	running bool
	entry   rustFailure
}

func (n *nextest) Active() bool { return n.running }

func (n *nextest) Read(line string) bool {
	switch {
	case strings.HasPrefix(line, "    Starting ") && strings.Contains(line, " across ") && strings.Contains(line, " binar"):
		n.running = true
	case !n.running:
		return false
	case strings.HasPrefix(line, "     Summary ["):
		n.entry.close(n.Scope)
		totals := results.CountWords(line)
		// Ignored tests are counted but not listed.
		n.Named.Skipped = totals.Skipped
		n.Commit("cargo nextest", &n.Batch, totals)
		n.running = false
	case strings.Contains(line, "] ") && nextestLine().MatchString(line):
		n.entry.close(n.Scope)
		m := nextestLine().FindStringSubmatch(line)
		status := cmp.Or(map[string]facts.Status{"PASS": facts.Passed, "LEAK": facts.Passed, "SKIP": facts.Skipped}[m[1]], facts.Failed)
		n.entry.test = n.Add(&n.Batch, m[2], m[3], status)
	case !results.HasAnyPrefix(line, "────", "  Cancelling "):
		n.entry.read(n.Place, strings.TrimPrefix(line, "    "))
	}
	return true
}

func (n *nextest) End() {
	if n.running {
		n.CutShort("cargo nextest", &n.Batch)
	}
}
