package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles/replay"
)

func recordRun(a *app, command *cobra.Command) runExtension {
	file := command.Flags().String("record", "", "write the run to this cassette `file`")
	return runExtension{
		before: func(context.Context, *evidence.Workspace, *orchestrator.Options) error {
			switch *file {
			case "":
				return nil
			case "-":
				return errors.New("--record needs a file; `flow contract export` prints a cassette")
			}
			return contract.CanSave(*file)
		},
		after: func(ctx context.Context, workspace *evidence.Workspace, outcome orchestrator.Outcome) error {
			if *file == "" || outcome.ID == "" {
				return nil
			}
			events, err := workspace.Store.Events(ctx, outcome.ID, 0)
			cassette := contract.FromEvents(events)
			// A run that failed before any reply must not replace a good recording.
			if err != nil || len(cassette.Turns) < 2 {
				return err
			}
			return a.saveCassette(cassetteFlags{output: *file}, cassette)
		},
	}
}

func replayRun(_ *app, command *cobra.Command) runExtension {
	file := command.Flags().String("replay", "", "play the model's side from this cassette `file`; tools and gates run for real")
	stub := command.Flags().Bool("stub-tools", false, "with --replay, play the tools' results too; such a run is never verified")
	var player *replay.Player
	return runExtension{
		before: func(_ context.Context, _ *evidence.Workspace, options *orchestrator.Options) error {
			switch team := options.Team; {
			case *file == "" && *stub:
				return errors.New("--stub-tools needs --replay FILE")
			case *file == "":
				return nil
			case team.Agent != "" || team.AgentCommand != "":
				return errors.New("--replay plays a model, not an agent program; for that use `flow contract replay FILE -- COMMAND`")
			}
			cassette, err := contract.LoadCassette(*file)
			if err != nil {
				return err
			}
			player = replay.New(cassette)
			listener := options.Listener
			options.Listener = func(event evidence.Event) { player.Listen(event); listener(event) }
			options.Team.ModelName, options.Team.Model, options.Team.ModelFor = "", player.ModelFor("executor"), player.ModelFor
			if *stub {
				options.Team.StubTool = player.StubTool
			}
			return nil
		},
		after: func(ctx context.Context, workspace *evidence.Workspace, outcome orchestrator.Outcome) error {
			// A stubbed run has no gates to send it round again.
			if player == nil || *stub || outcome.Status != evidence.Finished {
				return nil
			}
			events, err := workspace.Store.Events(ctx, outcome.ID, 0)
			if err != nil {
				return err
			}
			return player.Finish(events)
		},
	}
}
