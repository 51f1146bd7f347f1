package cmake

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

const noTests = "No tests were found!!!"

var (
	ctestStart  = lazy.Regexp(`^ +Start +\d+: (.+)$`)
	ctestResult = lazy.Regexp(`^ *\d+/\d+ Test +#\d+: (.+?) \.*(?: +|\*\*\*)(Passed|Failed|Skipped|Not Run|Timeout|Exception)(.*?) +([\d.]+) sec$`)
)

func adjust(_ *results.Invocation, c shell.Command) (edits []shell.Edit, known bool) {
	if c.Is("ctest") && !c.Sets("--output-on-failure --build-and-test") {
		edits = c.After(0, "--output-on-failure")
	}
	return edits, c.Is("ctest")
}

func ask(inv *results.Invocation) {
	if inv.MayAsk() && inv.Opaque {
		inv.SetDefault("CTEST_OUTPUT_ON_FAILURE", "1")
	}
}

func formats(s results.Scope) []results.Format {
	return []results.Format{&ctest{Run: s.NewRun("ctest")}}
}

// An optional package that is missing gives the same words as a warning, so only an error's heading counts.
var cannotRun = []results.Sign{
	{Prefix: "CMake Error at ", Part: "(find_package):"},
	{Prefix: "CMake Error at ", Part: "/FindPackageHandleStandardArgs.cmake:"},
	{Prefix: "No CMAKE_", Part: "_COMPILER could be found", Indented: true},
}

type ctest struct {
	results.Run
	started map[string]*facts.Test
}

func (c *ctest) Read(line string) bool {
	switch {
	case strings.HasPrefix(line, noTests):
		c.Recognise("ctest")
		c.Running = false
	case strings.HasPrefix(line, "Test project ") && isFolder(c.Place, line[len("Test project "):]):
		c.Running, c.started = true, map[string]*facts.Test{}
	case !c.Running:
		return false
	case strings.HasPrefix(line, "Total Tests: "):
		c.Running = false
	case results.StartsWithDigit(line) && strings.Contains(line, "% tests passed"):
		c.CloseEntry()
		c.Commit(c.Named)
	case strings.Contains(line, " Start ") && ctestStart().MatchString(line):
		c.CloseEntry()
		if name := ctestStart().FindStringSubmatch(line)[1]; len(c.started) < results.MaxSuites {
			c.started[name] = c.Add("", name, facts.Unfinished)
		}
	case strings.HasSuffix(line, " sec") && ctestResult().MatchString(line):
		c.readResult(ctestResult().FindStringSubmatch(line))
	default:
		c.Entry.Read(c.Place, line)
	}
	return true
}

func isFolder(p results.Place, printed string) bool {
	return strings.HasPrefix(printed, "/") || strings.Index(printed, ":/") == 1 || p.Exists(p.Relative(printed))
}

func (c *ctest) readResult(m []string) {
	c.CloseEntry()
	test := c.started[m[1]]
	if delete(c.started, m[1]); test == nil {
		test = c.Add("", m[1], facts.Unfinished)
	}
	switch test.Took = results.Seconds(m[4]); {
	case m[2] == "Passed":
		c.Settle(test, facts.Passed)
	case m[2] == "Skipped" || strings.Contains(m[3], "Disabled"):
		c.Settle(test, facts.Skipped)
	default:
		c.Settle(test, facts.Failed)
		c.Entry = results.Failure{Open: true, Test: test}
		c.Entry.Text.Add(m[2] + m[3])
	}
}
