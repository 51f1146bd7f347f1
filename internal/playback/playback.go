// Package playback plays a run's model from a cassette, and makes cassettes of stored runs.
package playback

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/replay"
)

// A Playback is what a run is replayed from. Without a file it does nothing.
type Playback struct {
	File string `json:"file"`
	// Stub plays the tools' results too.
	Stub bool `json:"stub"`

	earlier  []evidence.Event
	player   *replay.Player
	rigorous bool
}

// byRun serves `flow resume`. It is not in the log, because a bundle from elsewhere must not name a file to be read here.
const byRun = memo.Table[Playback]("playback")

// Resume takes up the playback that a run began with, unless another playback, a model or an agent is named to go on.
func (p *Playback) Resume(ctx context.Context, store *evidence.Store, id evidence.RunID, team roles.Settings) error {
	run, err := store.Run(ctx, id)
	if err != nil {
		return err
	}
	if named := p.Stub || p.File+team.ModelName+team.Agent+team.AgentCommand != ""; !named && run.Status != evidence.Finished {
		*p, _, err = byRun.Get(ctx, store, string(run.ID))
	}
	if err == nil && p.File != "" {
		p.earlier, err = store.Events(ctx, run.ID, 0)
	}
	return err
}

// Start puts the cassette in the place of the team's model. The listener must be given all of the run's events.
func (p *Playback) Start(ctx context.Context, store *evidence.Store, team *roles.Settings) (listener func(evidence.Event), _ error) {
	switch {
	case p.File == "" && p.Stub:
		return nil, errors.New("--stub-tools needs --replay FILE")
	case p.File == "":
		return func(evidence.Event) {}, nil
	case team.Agent != "" || team.AgentCommand != "":
		return nil, errors.New("--replay plays a model, not an agent program; for that use `flow contract replay FILE -- COMMAND`")
	}
	cassette, err := contract.LoadCassette(p.File)
	if err != nil {
		return nil, err
	} else if p.File, err = filepath.Abs(p.File); err != nil {
		return nil, err
	}
	p.player, p.rigorous = replay.New(cassette), cassette.Source.Rigorous
	for _, event := range p.earlier {
		p.player.Listen(event)
	}
	team.ModelName, team.Model, team.ModelFor = "", p.player.ModelFor("executor"), p.player.ModelFor
	if p.Stub {
		team.StubTool = p.player.StubTool
	}
	return func(event evidence.Event) {
		if event.Start != nil {
			// If this fails, resuming asks for --replay.
			_ = byRun.Put(ctx, store, string(event.Run), *p)
		}
		p.player.Listen(event)
	}, nil
}

// Rigorous reports whether a run that begins after Start is to be rigorous. A replay has the roles and reports of its recording.
func (p *Playback) Rigorous() bool { return p.player == nil || p.rigorous }

// Finish reports a finished run that did not use up its cassette.
func (p *Playback) Finish(ctx context.Context, store *evidence.Store, outcome orchestrator.Outcome) error {
	// A stubbed run has no gates to send it round again, so it may end early.
	if p.player == nil || p.Stub || outcome.Status != evidence.Finished {
		return nil
	}
	events, err := store.Events(ctx, outcome.ID, 0)
	if err != nil {
		return err
	}
	return p.player.Finish(events)
}

// Export makes a cassette of a run, or of the latest `flow run` if the ID is empty.
func Export(ctx context.Context, store *evidence.Store, id evidence.RunID) (*contract.Cassette, evidence.RunID, error) {
	if id == "" {
		recent, err := store.Runs(ctx, 1000)
		if err != nil {
			return nil, "", err
		}
		latest := slices.IndexFunc(recent, func(run evidence.Run) bool { return run.Kind == "run" })
		if latest < 0 {
			return nil, "", errors.New("there is no `flow run` to export; for a host's session use `flow contract import`")
		}
		id = recent[latest].ID
	}
	run, err := store.Run(ctx, id)
	if err != nil {
		return nil, "", err
	}
	events, err := store.Events(ctx, run.ID, 0)
	return contract.FromEvents(events), run.ID, err
}
