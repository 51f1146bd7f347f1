package view

import (
	"strings"

	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// Setup shows what `flow init` found, and what it is about to do.
func (p Printer) Setup(setup *hooks.Setup, uninstall bool) {
	if !uninstall {
		p.Plan(setup.Plan)
		if len(setup.Hosts) == 0 {
			p.Linef("\nNo agent host was found. Name yours, as in `flow init --host claude`.\n")
		} else {
			p.Linef("\nHosts: %s\n", strings.Join(setup.Hosts, ", "))
		}
	}
	p.table("  ", lists.Map(setup.Files, func(file hooks.SetupFile) []string { return []string{file.Action, plain.Line(file.Path, 400)} }))
}

// SetupDone says what is left for the person to do.
func (p Printer) SetupDone(setup *hooks.Setup, uninstall bool) {
	if len(setup.Notes) > 0 {
		p.Linef("\n%s", strings.Join(setup.Notes, "\n"))
	}
	switch {
	case uninstall && setup.Changes():
		p.Linef("\nUninstalled.")
	case uninstall:
		p.Linef("No hook of flow's is installed here.")
	case len(setup.Hosts) == 0:
		p.Linef("\nNo hook is installed. `flow verify` works without one.")
	case setup.Changes():
		p.Linef("\nInstalled. Restart your agent, and test the set-up with `flow doctor`.")
	default:
		p.Linef("\nAll was installed already. `flow doctor` tests it.")
	}
}

// Checks lists the results of `flow doctor`.
func (p Printer) Checks(checks []hooks.Check) {
	marks := map[hooks.Health]string{hooks.Healthy: p.paint(green, "✓"), hooks.Warning: p.paint(yellow, "!"), hooks.Broken: p.paint(red, "✗")}
	p.table("", lists.Map(checks, func(check hooks.Check) []string {
		return []string{marks[check.Status], plain.Line(check.Name, 50), plain.Line(check.Detail, 600)}
	}))
}

// OpenFindings shows a person what they are about to accept.
func (p Printer) OpenFindings(open hooks.Acceptance) {
	if len(open.Findings) == 0 {
		p.Linef("Run %s has no finding to accept.", open.Run)
	} else {
		p.Linef("Open findings of run %s:", open.Run)
	}
	for i, finding := range open.Findings {
		p.finding(finding, i < detailsShown)
	}
	for _, finding := range open.Unchecked {
		p.Linef("\nThis stays open, since it was not checked: %s %s", finding.Code, plain.Line(finding.Message, 400))
	}
}
