package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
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

// A playback is what a run is replayed from. It is kept in the store for `flow resume`, and not in
// the log: a bundle from elsewhere must not name a file to be read here.
type playback struct {
	File string `json:"file"`
	Stub bool   `json:"stub"`
}

const playbackScope = "playback"

// recall returns the events of a run that is being resumed, and takes up its playback unless others are named to go on.
func (p *playback) recall(ctx context.Context, store *evidence.Store, id evidence.RunID, team roles.Settings) ([]evidence.Event, error) {
	run, err := store.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	if *p == (playback{}) && team.ModelName+team.Agent+team.AgentCommand == "" && run.Status != evidence.Finished {
		if _, err := plumbing.Of(store).Recall(ctx, playbackScope, string(run.ID), p); err != nil {
			return nil, err
		}
	}
	if p.File == "" {
		return nil, nil
	}
	return store.Events(ctx, run.ID, 0)
}

func replayRun(_ *app, command *cobra.Command) runExtension {
	var from playback
	command.Flags().StringVar(&from.File, "replay", "", "play the model's side from this cassette `file`; tools and gates run for real")
	command.Flags().BoolVar(&from.Stub, "stub-tools", false, "with --replay, play the tools' results too; such a run is never verified")
	var player *replay.Player
	return runExtension{
		before: func(ctx context.Context, workspace *evidence.Workspace, options *orchestrator.Options) (err error) {
			var earlier []evidence.Event
			if command.Name() == "resume" {
				if earlier, err = from.recall(ctx, workspace.Store, evidence.RunID(command.Flags().Arg(0)), options.Team); err != nil {
					return err
				}
			}
			switch team := options.Team; {
			case from.File == "" && from.Stub:
				return errors.New("--stub-tools needs --replay FILE")
			case from.File == "":
				return nil
			case team.Agent != "" || team.AgentCommand != "":
				return errors.New("--replay plays a model, not an agent program; for that use `flow contract replay FILE -- COMMAND`")
			}
			cassette, err := contract.LoadCassette(from.File)
			if err != nil {
				return err
			} else if from.File, err = filepath.Abs(from.File); err != nil {
				return err
			}
			player = replay.New(cassette)
			for _, event := range earlier {
				player.Listen(event)
			}
			listener := options.Listener
			options.Listener = func(event evidence.Event) {
				if event.Start != nil {
					// Without it, resuming asks for --replay.
					_ = plumbing.Of(workspace.Store).Remember(ctx, playbackScope, string(event.Run), from)
				}
				player.Listen(event)
				listener(event)
			}
			options.Team.ModelName, options.Team.Model, options.Team.ModelFor = "", player.ModelFor("executor"), player.ModelFor
			if from.Stub {
				options.Team.StubTool = player.StubTool
			}
			return nil
		},
		after: func(ctx context.Context, workspace *evidence.Workspace, outcome orchestrator.Outcome) error {
			// A stubbed run has no gates to send it round again.
			if player == nil || from.Stub || outcome.Status != evidence.Finished {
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
