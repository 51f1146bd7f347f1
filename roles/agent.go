package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/model"
)

// An Agent is a model with tools. Its conversations are runs in a store, so they outlive the process.
type Agent struct {
	Model        model.Model
	Instructions string
	Tools        []Tool
	Checks       []Check
	// MaxSteps limits the model calls that one message leads to. It defaults to 30.
	MaxSteps int
	// Listener, if set, gets each event as it happens.
	Listener func(evidence.Event)
}

const agentRole = "agent"

// Ask starts a conversation, and returns its ID and the agent's answer.
func (a Agent) Ask(ctx context.Context, store *evidence.Store, message string) (evidence.RunID, string, error) {
	if a.Model == nil {
		return "", "", errors.New("the agent has no Model")
	}
	log, err := store.Begin(ctx, evidence.Start{Kind: agentRole, Title: plain.Line(message, 100), Agent: a.Model.Name()}, a.Listener)
	if err != nil {
		return "", "", err
	}
	answer, err := a.converse(ctx, log, nil, message)
	return log.ID(), answer, err
}

// Continue adds a message to a conversation, and returns the answer.
func (a Agent) Continue(ctx context.Context, store *evidence.Store, conversation evidence.RunID, message string) (string, error) {
	run, events, err := plumbing.Of(store).Load(ctx, conversation)
	if err != nil {
		return "", err
	} else if run.Kind != agentRole || a.Model == nil {
		return "", fmt.Errorf("%s is not a conversation, or the agent has no Model", run.ID)
	}
	log := store.Continue(run.ID, a.Listener)
	if err := log.Append(ctx, evidence.Event{Type: evidence.EventResume}); err != nil {
		return "", err
	}
	return a.converse(ctx, log, events, message)
}

func (a Agent) converse(ctx context.Context, log *evidence.Log, events []evidence.Event, message string) (answer string, err error) {
	defer func() { err = errors.Join(err, log.End(ctx, nil, err)) }()
	emit := func(ctx context.Context, event evidence.Event) error {
		event.Role = agentRole
		return log.Append(ctx, event)
	}
	l := &loop.Loop{Role: agentRole, Model: a.Model, System: a.Instructions, Log: log, History: loop.Replay(events, agentRole, true),
		MaxSteps: cmp.Or(a.MaxSteps, otherSteps), Review: reviewWith(a.Checks, emit)}
	l.Tools = lists.Map(a.Tools, func(tool Tool) loop.Tool { return tool.tool })
	if err := l.Begin(ctx, message, ""); err != nil {
		return "", err
	}
	ending, err := l.Run(ctx)
	if err != nil {
		return "", err
	} else if ending.Cut != "" {
		return "", fmt.Errorf("the agent gave no answer: %s", ending.Cut)
	}
	return ending.Text, emit(ctx, evidence.Event{Type: evidence.EventTurnEnd, Text: ending.Text})
}
