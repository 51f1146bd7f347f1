package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/internal/version"
)

// The groups of the top-level help.
const (
	groupStart    = "start"
	groupEvidence = "evidence"
	groupRuns     = "runs"
	groupSetup    = "setup"
	groupMore     = "more"
)

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "flow",
		Short: `Make a coding agent's "done" mean done`,
		Long: `flow makes a coding agent's "done" mean done. It runs your tests, type checks,
linters and builds itself, and holds the agent's report against what it saw.

Exit status: 0 verified, 1 rejected, 2 unverified, 3 error, 4 paused for a person.`,
		Example:       "  flow demo\n  flow verify\n  flow run task.md",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Start here:"},
		&cobra.Group{ID: groupEvidence, Title: "Read the evidence:"},
		&cobra.Group{ID: groupRuns, Title: "Manage runs:"},
		&cobra.Group{ID: groupSetup, Title: "Set up and connect:"},
		&cobra.Group{ID: groupMore, Title: "Databases, contracts and queues:"},
	)
	root.AddCommand(slices.Concat(
		[]*cobra.Command{verifyCommand(a), gatesCommand(a), execCommand(a), logCommand(a), versionCommand(a)},
		reportCommands(a),
		runCommands(a), hookCommands(a), historyCommands(a), bundleCommands(a), stateCommands(a), contractCommands(a), queueCommands(a),
	)...)
	return root
}
