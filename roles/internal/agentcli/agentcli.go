// Package agentcli has an installed agent CLI take a turn without a person, and reports its steps.
package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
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
		turn.OnEvent(evidence.Event{Type: evidence.EventNote, Text: turn.Agent.Name + " could not continue its session, so it starts a new one", Evidence: []evidence.RecordID{outcome.Record.ID}})
		turn.Session = Session{}
		return start(ctx, turn)
	}
	return outcome, err
}

func start(ctx context.Context, turn Turn) (Outcome, error) {
	h, known := hosts()[turn.Agent.Name]
	if !known {
		return Outcome{}, fmt.Errorf("there is no agent %q", turn.Agent.Name)
	}
	call := invocation{session: turn.Session.ID, confined: turn.Sandbox.Active(), extra: turn.Agent.Args}
	if turn.Agent.Model != "" {
		call.extra = append([]string{"--model", turn.Agent.Model}, call.extra...)
	}
	if h.readUsage != nil {
		file, err := os.CreateTemp("", "flow-usage-*.json")
		if err != nil {
			return Outcome{}, err
		}
		defer os.Remove(file.Name())
		call.usageFile, _ = file.Name(), file.Close()
	}
	words := []string{turn.Agent.Name}
	for _, argument := range h.arguments(call) {
		words = append(words, plain.Quote(argument))
	}
	log := newTranscript(turn, h)
	record, err := turn.Workspace.Exec(ctx, evidence.Command{
		Line: strings.Join(words, " "), Stdin: strings.NewReader(turn.Prompt), Stdout: log, Timeout: turn.Timeout, Run: turn.Run,
		Env: slices.Concat(h.env, turn.Env), Sandbox: turn.Sandbox.ForAgent(h.state),
	})
	if err != nil {
		return Outcome{}, err
	}
	if h.readUsage != nil {
		if text, err := os.ReadFile(call.usageFile); err == nil {
			h.readUsage(log, text)
		}
	}
	outcome := log.end(record)
	if outcome.Failure == unfinished {
		// What went wrong is then among the words on its standard error.
		output, excerptErr := turn.Workspace.Store.Excerpt(context.WithoutCancel(ctx), record, 6000)
		lines := slices.DeleteFunc(strings.Split(plain.Text(output), "\n"), func(line string) bool { return strings.Contains(line, `":`) })
		outcome.Failure, err = cmp.Or(plain.Line(strings.Join(lines, " "), 600), unfinished), errors.Join(err, excerptErr)
	}
	return outcome, err
}
