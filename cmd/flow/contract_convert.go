package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
)

// cassetteFlags say where a new cassette goes.
type cassetteFlags struct{ output, scenario string }

func (f *cassetteFlags) register(command *cobra.Command, fallback string) {
	command.GroupID = groupCassettes
	command.Flags().StringVarP(&f.output, "output", "o", "", "the cassette's `file` (default: "+fallback+")")
	command.Flags().StringVar(&f.scenario, "scenario", "", "the scenario's `name`, which selects a contract's overrides (default: from the file's name)")
}

func (a *app) saveCassette(f cassetteFlags, cassette *contract.Cassette) error {
	cassette.Metadata.Scenario = cmp.Or(f.scenario, cassette.Metadata.Scenario)
	if f.output == "" || f.output == "-" {
		content, err := cassette.Encode()
		if err == nil {
			_, err = a.stdout.Write(content)
		}
		return err
	}
	if err := cassette.Save(f.output); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "flow: wrote %s: %s, %s\n", plain.Text(f.output), plain.Count(len(cassette.Turns), "turn"), plain.Count(cassette.Summary.ToolCalls, "tool call"))
	return nil
}

func contractExportCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "export [ID]",
		Short:   "Make a cassette of a `flow run` (default: the latest)",
		Example: "  flow contract export -o tests/scenarios/fix.agentrun.json",
		Args:    cobra.MaximumNArgs(1),
	}
	var flags cassetteFlags
	flags.register(command, "stdout")
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		cassette, err := exportRun(ctx, store, optionalID(args))
		if err != nil {
			return err
		}
		return a.saveCassette(flags, cassette)
	})
	return command
}

func exportRun(ctx context.Context, store *evidence.Store, id evidence.RunID) (*contract.Cassette, error) {
	if id == "" {
		recent, err := store.Runs(ctx, 1000)
		if err != nil {
			return nil, err
		}
		latest := slices.IndexFunc(recent, func(run evidence.Run) bool { return run.Kind == "run" })
		if latest < 0 {
			return nil, errors.New("there is no `flow run` to export; for a host's session use `flow contract import`")
		}
		id = recent[latest].ID
	}
	run, err := store.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	events, err := store.Events(ctx, run.ID, 0)
	if err != nil {
		return nil, err
	}
	cassette := contract.FromEvents(events)
	if len(cassette.Turns) == 0 {
		return nil, fmt.Errorf("run %s holds no agent's turns; name a `flow run` from `flow runs`", run.ID)
	}
	return cassette, nil
}

func contractImportCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "import TRANSCRIPT",
		Short:   "Make a cassette of a Claude Code, Codex, Gemini or Copilot transcript",
		Example: "  flow contract import ~/.claude/projects/-home-me-app/SESSION.jsonl -o session.agentrun.json",
		Args:    cobra.ExactArgs(1),
	}
	var flags cassetteFlags
	flags.register(command, "stdout")
	command.RunE = func(_ *cobra.Command, args []string) error {
		read, err := host.ReadTranscript(args[0])
		if err != nil {
			return err
		} else if len(read.Events) == 0 {
			return fmt.Errorf("%s holds no prompt and no reply yet", args[0])
		} else if read.Skipped > 0 {
			fmt.Fprintf(a.stderr, "flow: warning: skipped %s of malformed JSON\n", plain.Count(read.Skipped, "line"))
		}
		cassette := contract.FromEvents(read.Events)
		cassette.Summary.CostUSD = read.CostUSD
		return a.saveCassette(flags, cassette)
	}
	return command
}
