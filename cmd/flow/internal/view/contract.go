package view

import (
	"cmp"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/plain"
)

// Suite shows the check of cassettes: every rule for a single one, and only the failures for several.
func (p Printer) Suite(contractFile string, suite contract.Suite) {
	failed := 0
	for _, report := range suite.Scenarios {
		p.scenario(contractFile, report, len(suite.Scenarios) == 1)
		if !report.Passed {
			failed++
		}
	}
	if !suite.Budget.Passed {
		p.scenario(contractFile, suite.Budget, false)
	}
	switch scenarios := plain.Count(len(suite.Scenarios), "scenario"); {
	case failed > 0:
		p.Linef("%s: %d of %s", p.paint(red, "failed"), failed, scenarios)
	case !suite.Passed:
		p.Linef("%s: the suite's budget", p.paint(red, "failed"))
	case contractFile == "":
		p.Linef("%s, but there is no %s to check against; `flow contract init` writes one", p.paint(yellow, "passed"), contract.FileName)
	case len(suite.Results) == 0:
		p.Linef("%s, but %s has no rule that applies", p.paint(yellow, "passed"), plain.Text(contractFile))
	default:
		p.Linef("%s: %s in %s", p.paint(green, "passed"), plain.Count(len(suite.Results), "check"), scenarios)
	}
}

func (p Printer) scenario(contractFile string, report contract.Report, withPasses bool) {
	p.Linef("%s %s", p.passMark(report.Passed), plain.Line(cmp.Or(report.File, report.Scenario), 200))
	p.block("    ", report.Error)
	for _, result := range report.Results {
		if result.Passed && withPasses {
			p.Linef("  %s %s", p.passMark(true), plain.Line(result.Title(), 200))
		} else if !result.Passed {
			p.Linef("  %s %s  %s", p.passMark(false), plain.Line(result.Title(), 200), p.paint(faint, fmt.Sprintf("%s:%d", plain.Text(contractFile), result.Line)))
			p.block("      ", result.Message)
		}
	}
}

func (p Printer) passMark(passed bool) string {
	mark, _ := p.markAndWord(map[bool]evidence.Outcome{true: evidence.Passed, false: evidence.Failed}[passed])
	return mark
}

// Cassette shows a cassette's summary.
func (p Printer) Cassette(c *contract.Cassette) {
	p.table("", [][]string{
		{"Scenario:", plain.Line(c.Metadata.Scenario, 200)},
		{"Run ID:", plain.Line(c.RunID, 200)},
		{"Recorded:", plain.Line(c.Source.RecordedAt, 200)},
		{"Model:", plain.Line(c.Model.Provider+"/"+c.Model.Model, 200)},
		{"Turns:", fmt.Sprint(c.Summary.Turns)},
		{"Tool calls:", fmt.Sprint(c.Summary.ToolCalls)},
		{"Duration:", fmt.Sprintf("%.0fms", c.Summary.DurationMS)},
		{"Tokens:", fmt.Sprint(c.Summary.Tokens.Total)},
		{"Est. cost:", fmt.Sprintf("$%.4f", c.Summary.CostUSD)},
	})
}
