package view

import (
	"io"
	"strings"

	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/plain"
)

// Setup shows what `flow init` found, and what it is about to do.
func Setup(out io.Writer, setup *hooks.Setup, uninstall bool) {
	p := newPrinter(out)
	if !uninstall {
		Plan(out, setup.Plan)
		if len(setup.Hosts) == 0 {
			p.linef("\nNo agent host was found. Name yours, as in `flow init --host claude`.\n")
		} else {
			p.linef("\nHosts: %s\n", strings.Join(setup.Hosts, ", "))
		}
	}
	var rows [][]string
	for _, file := range setup.Files {
		rows = append(rows, []string{file.Action, plain.Line(file.Path, 400)})
	}
	p.table("  ", rows)
}

// SetupDone says what is left for the person to do.
func SetupDone(out io.Writer, setup *hooks.Setup, uninstall bool) {
	p := newPrinter(out)
	if len(setup.Notes) > 0 {
		p.linef("\n%s", strings.Join(setup.Notes, "\n"))
	}
	switch {
	case uninstall && setup.Changes():
		p.linef("\nUninstalled.")
	case uninstall:
		p.linef("No hook of flow's is installed here.")
	case len(setup.Hosts) == 0:
		p.linef("\nNo hook is installed. `flow verify` works without one.")
	case setup.Changes():
		p.linef("\nInstalled. Restart your agent, and test the set-up with `flow doctor`.")
	default:
		p.linef("\nAll was installed already. `flow doctor` tests it.")
	}
}

// Checks lists the results of `flow doctor`.
func Checks(out io.Writer, checks []hooks.Check) {
	p := newPrinter(out)
	marks := map[hooks.Health]string{hooks.Healthy: p.paint(green, "✓"), hooks.Warning: p.paint(yellow, "!"), hooks.Broken: p.paint(red, "✗")}
	var rows [][]string
	for _, check := range checks {
		rows = append(rows, []string{marks[check.Status], plain.Line(check.Name, 50), plain.Line(check.Detail, 600)})
	}
	p.table("", rows)
}

// OpenFindings shows a person what they are about to accept.
func OpenFindings(out io.Writer, open hooks.Acceptance) {
	p := newPrinter(out)
	if len(open.Findings) == 0 {
		p.linef("Run %s has no finding to accept.", open.Run)
	} else {
		p.linef("Open findings of run %s:", open.Run)
	}
	for i, finding := range open.Findings {
		p.finding(finding, i < detailsShown)
	}
	for _, finding := range open.Unchecked {
		p.linef("\nThis stays open, since it was not checked: %s %s", finding.Code, plain.Line(finding.Message, 400))
	}
}
