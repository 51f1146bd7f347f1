package results

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	ctestStart  = lazy.Regexp(`^ +Start +\d+: (.+)$`)
	ctestResult = lazy.Regexp(`^ *\d+/\d+ Test +#\d+: (.+?) \.*(?: +|\*\*\*)(Passed|Failed|Skipped|Not Run|Timeout|Exception)(.*?) +[\d.]+ sec$`)
)

type ctest struct {
	scope
	batch
	running bool
	started map[string]*facts.Test
	entry   failure
}

func (c *ctest) active() bool { return c.running }

func (c *ctest) read(line string) bool {
	switch {
	case strings.HasPrefix(line, "No tests were found!!!"):
		c.recognise("ctest")
		c.running = false
	case strings.HasPrefix(line, "Test project ") && c.isFolder(line[len("Test project "):]):
		c.running, c.started = true, map[string]*facts.Test{}
	case !c.running:
		return false
	case strings.HasPrefix(line, "Total Tests: "):
		c.running = false
	case startsWithDigit(line) && strings.Contains(line, "% tests passed"):
		c.entry.close(c.scope)
		c.commit("ctest", &c.batch, c.named)
		c.running = false
	case strings.Contains(line, " Start ") && ctestStart().MatchString(line):
		c.entry.close(c.scope)
		if name := ctestStart().FindStringSubmatch(line)[1]; len(c.started) < maxSuites {
			c.started[name] = c.add(&c.batch, "", name, facts.Unfinished)
		}
	case strings.HasSuffix(line, " sec") && ctestResult().MatchString(line):
		c.readResult(ctestResult().FindStringSubmatch(line))
	default:
		c.entry.read(c.place, line)
	}
	return true
}

func (p place) isFolder(printed string) bool {
	return strings.HasPrefix(printed, "/") || strings.Index(printed, ":/") == 1 || p.exists(p.file(printed))
}

func (c *ctest) readResult(m []string) {
	c.entry.close(c.scope)
	test := c.started[m[1]]
	if delete(c.started, m[1]); test == nil {
		test = c.add(&c.batch, "", m[1], facts.Unfinished)
	}
	switch {
	case m[2] == "Passed":
		c.settle(test, facts.Passed)
	case m[2] == "Skipped" || strings.Contains(m[3], "Disabled"):
		c.settle(test, facts.Skipped)
	default:
		c.settle(test, facts.Failed)
		c.entry = failure{open: true, test: test}
		c.entry.text.add(m[2] + m[3])
	}
}

func (c *ctest) end() {
	if c.entry.close(c.scope); c.running {
		c.cutShort("ctest", &c.batch)
	}
}
