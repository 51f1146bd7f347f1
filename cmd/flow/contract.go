package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/plain"
)

func contractCommands(a *app) []*cobra.Command {
	command := &cobra.Command{
		Use:     "contract",
		GroupID: groupMore,
		Short:   "Record an agent's run, replay it offline, and check what it did",
		Example: "  flow contract record -o refund.agentrun.json -- python agent.py\n  flow contract replay refund.agentrun.json -- python agent.py\n  flow contract check refund.agentrun.json",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddGroup(&cobra.Group{ID: groupContracts, Title: "Check:"}, &cobra.Group{ID: groupCassettes, Title: "Record and replay:"})
	command.AddCommand(contractCheckCommand(a), contractInfoCommand(a), contractValidateCommand(a), contractInitCommand(a),
		contractRecordCommand(a), contractReplayCommand(a), contractExportCommand(a), contractImportCommand(a))
	return []*cobra.Command{command}
}

const (
	groupContracts = "contracts"
	groupCassettes = "cassettes"
)

func contractCheckCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "check [CASSETTE...]",
		GroupID: groupContracts,
		Short:   "Check cassettes against the contract",
		Long: `Check the cassettes named, or every scenario that the contract includes.
Exit status: 0 passed, 1 failed, 3 a file is unusable.`,
		Example: "  flow contract check --junit contracts.xml\n  flow contract check refund.agentrun.json --config agentcontract.yml --json",
	}
	file := command.Flags().String("config", "", "the contract's `file` (default: the nearest "+contract.FileName+")")
	junit := command.Flags().String("junit", "", "also write JUnit XML to this `file`")
	enforce := command.Flags().Bool("enforce-budgets", false, "fail, not warn, when a budget is exceeded")
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, cassettes []string) error {
		rules, err := findContract(*file)
		if err == nil && len(cassettes) == 0 {
			cassettes, err = rules.Scenarios()
		}
		if err != nil {
			return err
		}
		rules.EnforceBudgets = rules.EnforceBudgets || *enforce
		suite := rules.CheckFiles(cassettes)
		if err := writeContractJUnit(*junit, suite); err != nil {
			return err
		}
		return a.printSuite(rules.Path, suite, *asJSON)
	}
	return command
}

func findContract(file string) (*contract.Contract, error) {
	if file == "" {
		return contract.Find(".")
	}
	return contract.Load(file)
}

func writeContractJUnit(file string, suite contract.Suite) error {
	if file == "" {
		return nil
	}
	var report bytes.Buffer
	if err := errors.Join(suite.WriteJUnit(&report), os.MkdirAll(filepath.Dir(file), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(file, report.Bytes(), 0o666)
}

func (a *app) printSuite(contractFile string, suite contract.Suite, asJSON bool) (status error) {
	if !suite.Passed {
		status = exitRejected
	}
	for _, report := range suite.Scenarios {
		if report.Error != "" && len(suite.Scenarios) == 1 {
			return errors.New(report.Error)
		} else if report.Error != "" {
			status = exitError
		}
	}
	for _, warning := range suite.Warnings {
		fmt.Fprintln(a.stderr, "flow: warning:", plain.Text(warning))
	}
	if !asJSON {
		view.Suite(a.stdout, contractFile, suite)
	} else if err := a.printJSON(struct {
		Schema int `json:"schema"`
		contract.Suite
	}{1, suite}); err != nil {
		return err
	}
	return status
}

// cassetteCommand makes a command that describes one cassette.
func cassetteCommand(a *app, command *cobra.Command, describe func(file string, cassette *contract.Cassette)) *cobra.Command {
	command.GroupID, command.Args = groupContracts, cobra.ExactArgs(1)
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		cassette, err := contract.LoadCassette(args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printCassette(args[0], cassette)
		}
		describe(args[0], cassette)
		return nil
	}
	return command
}

func (a *app) printCassette(file string, c *contract.Cassette) error {
	return a.printJSON(struct {
		Schema   int              `json:"schema"`
		File     string           `json:"file"`
		Scenario string           `json:"scenario"`
		RunID    string           `json:"run_id"`
		Turns    int              `json:"turns"`
		Source   contract.Source  `json:"source"`
		Model    contract.Model   `json:"model"`
		Summary  contract.Summary `json:"summary"`
	}{1, file, c.Metadata.Scenario, c.RunID, len(c.Turns), c.Source, c.Model, c.Summary})
}

func contractInfoCommand(a *app) *cobra.Command {
	return cassetteCommand(a, &cobra.Command{
		Use:     "info CASSETTE",
		Short:   "Show a cassette's summary",
		Example: "  flow contract info refund.agentrun.json",
	}, func(_ string, cassette *contract.Cassette) { view.Cassette(a.stdout, cassette) })
}

func contractValidateCommand(a *app) *cobra.Command {
	return cassetteCommand(a, &cobra.Command{
		Use:     "validate CASSETTE",
		Short:   "Say whether a file is a valid cassette",
		Example: "  flow contract validate refund.agentrun.json",
	}, func(file string, cassette *contract.Cassette) {
		fmt.Fprintf(a.stdout, "%s is valid: scenario %q, %s\n", plain.Text(file), cassette.Metadata.Scenario, plain.Count(len(cassette.Turns), "turn"))
	})
}

func contractInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		GroupID: groupContracts,
		Short:   "Write a starter " + contract.FileName,
		Example: "  flow contract init",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := contract.WriteStarter(contract.FileName); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Wrote %s. Next, record a run: flow contract record --scenario NAME -- COMMAND\n", contract.FileName)
			return nil
		},
	}
}
