// Package agentcli has an installed agent CLI take a turn without a person, and reports its steps.
package agentcli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/transcript"
	"github.com/flow/flow/roles/internal/confine"
)

// A Turn is one start of a CLI.
type Turn struct {
	Agent     config.Agent
	Workspace *evidence.Workspace
	Sandbox   confine.Sandbox
	Run       evidence.RunID
	Prompt    string
	// Session is the conversation to continue. Its zero value starts one.
	Session Session
	Env     []string
	Timeout time.Duration
	// OnEvent gets each step as it happens, and OnSession the session as soon as it is known.
	OnEvent   func(evidence.Event)
	OnSession func(Session)
}

// A Session is a conversation that a CLI keeps.
type Session struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
	// Total is all that it has used so far. Some CLIs report only that.
	Total evidence.Usage `json:"total"`
}

// An Outcome is how a turn ended.
type Outcome struct {
	// Message is the agent's final message.
	Message string
	// Failure is the CLI's own word that it broke off. It may say so and still exit with 0.
	Failure string
	// Worked means that the agent took at least one step.
	Worked bool
	Record evidence.Record
}

// Run plays the turn. If the session is gone, as on another machine, it starts a new one.
func Run(ctx context.Context, turn Turn) (Outcome, error) {
	if turn.Session.Agent != turn.Agent.Name {
		turn.Session = Session{}
	}
	outcome, err := start(ctx, turn)
	if err == nil && turn.Session.ID != "" && outcome.Failure != "" && !outcome.Worked && !outcome.Record.TimedOut && ctx.Err() == nil {
		note := turn.Agent.Name + " could not continue its session, so it starts a new one"
		turn.OnEvent(evidence.Event{Type: evidence.EventNote, Text: note, Evidence: []evidence.RecordID{outcome.Record.ID}})
		turn.Session = Session{}
		return start(ctx, turn)
	}
	return outcome, err
}

func start(ctx context.Context, turn Turn) (Outcome, error) {
	h, err := host.Named(turn.Agent.Name)
	if err != nil || h.CLI == nil {
		return Outcome{}, fmt.Errorf("there is no agent %q", turn.Agent.Name)
	}
	call := host.Invocation{Session: turn.Session.ID, Confined: turn.Sandbox.Active(), Extra: turn.Agent.Args}
	if turn.Agent.Model != "" {
		call.Extra = append([]string{"--model", turn.Agent.Model}, call.Extra...)
	}
	if h.CLI.ReadUsage != nil {
		file, err := os.CreateTemp("", "flow-usage-*.json")
		if err != nil {
			return Outcome{}, err
		}
		defer os.Remove(file.Name())
		call.UsageFile, _ = file.Name(), file.Close()
	}
	words := []string{turn.Agent.Name}
	for _, argument := range h.CLI.Arguments(call) {
		words = append(words, plain.Quote(argument))
	}
	log := newStream(turn, h.CLI)
	record, err := turn.Workspace.Exec(ctx, evidence.Command{
		Line: strings.Join(words, " "), Stdin: strings.NewReader(turn.Prompt), Stdout: log, Timeout: turn.Timeout, Run: turn.Run,
		Env: slices.Concat(h.CLI.Env, turn.Env), Sandbox: turn.Sandbox.ForAgent(h.CLI.State),
	})
	if err != nil {
		return Outcome{}, err
	}
	if h.CLI.ReadUsage != nil {
		if text, err := os.ReadFile(call.UsageFile); err == nil {
			h.CLI.ReadUsage(log, text)
		}
	}
	outcome := end(turn, log, record)
	if outcome.Failure == transcript.Unfinished {
		// What went wrong is then among the words on its standard error.
		output, excerptErr := turn.Workspace.Store.Excerpt(context.WithoutCancel(ctx), record, 6000)
		lines := slices.DeleteFunc(strings.Split(plain.Text(output), "\n"), func(line string) bool { return strings.Contains(line, `":`) })
		outcome.Failure, err = cmp.Or(plain.Line(strings.Join(lines, " "), 600), transcript.Unfinished), excerptErr
	}
	return outcome, err
}

func newStream(turn Turn, cli *host.CLI) *transcript.Stream {
	s := &transcript.Stream{Read: cli.Read, OnEvent: turn.OnEvent, Session: turn.Session.ID, Before: turn.Session.Total}
	s.OnSession = func() { turn.OnSession(Session{turn.Agent.Name, s.Session, s.Before}) }
	return s
}

func end(turn Turn, s *transcript.Stream, record evidence.Record) Outcome {
	s.End()
	outcome := Outcome{Message: s.Text, Failure: plain.Line(s.Failure, 600), Worked: s.Worked, Record: record}
	if !s.Finished || !record.Succeeded() {
		outcome.Failure = cmp.Or(outcome.Failure, transcript.Unfinished)
	}
	if s.Usage != nil {
		turn.OnSession(Session{turn.Agent.Name, s.Session, transcript.Sum(s.Before, *s.Usage, 1)})
	}
	if s.Worked {
		turn.OnEvent(evidence.Event{Type: evidence.EventModelEnd, Text: s.Text, Model: &evidence.ModelCall{
			Provider: turn.Agent.Name, Name: cmp.Or(s.Model, turn.Agent.Model, turn.Agent.Name), Usage: s.Usage,
			DurationMS: record.Ended.Sub(record.Started).Milliseconds(), Error: outcome.Failure,
		}})
	}
	return outcome
}
