// Package contract is `flow contract`.
package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

func New(app *cli.App) *cobra.Command {
	command := &cobra.Command{
		Use:     "contract",
		Short:   "Record an agent's run, replay it offline, and check what it did",
		Example: "  flow contract record -o refund.agentrun.json -- python agent.py\n  flow contract replay refund.agentrun.json -- python agent.py\n  flow contract check refund.agentrun.json",
	}
	cli.Group(command, "Check:", newCheck(app), newInfo(app), newValidate(app), newInit(app))
	cli.Group(command, "Record and replay:", newRecord(app), newReplay(app), newExport(app), newImport(app))
	return cli.Parent(command)
}

type checkOptions struct {
	*cli.App
	cassettes      []string
	config, junit  string
	enforceBudgets bool
}

type suiteJSON struct {
	Schema int `json:"schema"`
	contract.Suite
}

func newCheck(app *cli.App) *cobra.Command {
	opts := &checkOptions{App: app}
	command := &cobra.Command{
		Use:   "check [CASSETTE...]",
		Short: "Check cassettes against the contract",
		Long: `Check the cassettes named, or every scenario that the contract includes.
Exit status: 0 passed, 1 failed, 3 a file is unusable.`,
		Example: "  flow contract check --junit contracts.xml\n  flow contract check refund.agentrun.json --config agentcontract.yml --json",
		Args:    cli.Args(&opts.cassettes, 0),
	}
	command.Flags().StringVar(&opts.config, "config", "", "the contract's `file` (default: the nearest "+contract.FileName+")")
	command.Flags().StringVar(&opts.junit, "junit", "", "also write JUnit XML to this `file`")
	command.Flags().BoolVar(&opts.enforceBudgets, "enforce-budgets", false, "fail, not warn, when a budget is exceeded")
	return cli.Bind(app.WithJSON(command), opts, runCheck)
}

func runCheck(_ context.Context, opts *checkOptions) error {
	defer mask.OpenHere().Close()
	rules, err := findContract(opts.config)
	if err == nil && len(opts.cassettes) == 0 {
		opts.cassettes, err = rules.Scenarios()
	}
	if err != nil {
		return err
	}
	rules.EnforceBudgets = rules.EnforceBudgets || opts.enforceBudgets
	suite := rules.CheckFiles(opts.cassettes)
	if err := cli.WriteReport(opts.junit, suite.WriteJUnit); err != nil {
		return err
	}
	status := cli.Rejected.Unless(suite.Passed)
	for _, scenario := range suite.Scenarios {
		if scenario.Error != "" && len(suite.Scenarios) == 1 {
			return errors.New(scenario.Error)
		} else if scenario.Error != "" {
			status = cli.Failed
		}
	}
	for _, warning := range suite.Warnings {
		opts.Warn(warning)
	}
	return cmp.Or(opts.Print(suiteJSON{1, suite}, func(p view.Printer) { p.Suite(rules.Path, suite) }), status)
}

func findContract(file string) (*contract.Contract, error) {
	if file == "" {
		return contract.Find(".")
	}
	return contract.Load(file)
}

type describeOptions struct {
	*cli.App
	file string
	// brief says only that the file is valid.
	brief bool
}

type cassetteJSON struct {
	Schema   int              `json:"schema"`
	File     string           `json:"file"`
	Scenario string           `json:"scenario"`
	RunID    string           `json:"run_id"`
	Turns    int              `json:"turns"`
	Source   contract.Source  `json:"source"`
	Model    contract.Model   `json:"model"`
	Summary  contract.Summary `json:"summary"`
}

func newInfo(app *cli.App) *cobra.Command {
	opts := &describeOptions{App: app}
	return cli.Bind(app.WithJSON(&cobra.Command{
		Use:     "info CASSETTE",
		Short:   "Show a cassette's summary",
		Example: "  flow contract info refund.agentrun.json",
		Args:    cli.Arg(&opts.file, 1),
	}), opts, runDescribe)
}

func newValidate(app *cli.App) *cobra.Command {
	opts := &describeOptions{App: app, brief: true}
	return cli.Bind(app.WithJSON(&cobra.Command{
		Use:     "validate CASSETTE",
		Short:   "Say whether a file is a valid cassette",
		Example: "  flow contract validate refund.agentrun.json",
		Args:    cli.Arg(&opts.file, 1),
	}), opts, runDescribe)
}

func runDescribe(_ context.Context, opts *describeOptions) error {
	c, err := contract.LoadCassette(opts.file)
	if err != nil {
		return err
	}
	about := cassetteJSON{1, opts.file, c.Metadata.Scenario, c.RunID, len(c.Turns), c.Source, c.Model, c.Summary}
	if !opts.brief {
		return opts.Print(about, func(p view.Printer) { p.Cassette(c) })
	}
	return opts.Print(about, func(p view.Printer) {
		p.Linef("%s is valid: scenario %q, %s", plain.Text(opts.file), about.Scenario, plain.Count(about.Turns, "turn"))
	})
}

func newInit(app *cli.App) *cobra.Command {
	return cli.Bind(&cobra.Command{
		Use:     "init",
		Short:   "Write a starter " + contract.FileName,
		Example: "  flow contract init",
	}, app, runInit)
}

func runInit(_ context.Context, app *cli.App) error {
	if err := contract.WriteStarter(contract.FileName); err != nil {
		return err
	}
	fmt.Fprintf(app.Stdout, "Wrote %s. Next, record a run: flow contract record --scenario NAME -- COMMAND\n", contract.FileName)
	return nil
}
