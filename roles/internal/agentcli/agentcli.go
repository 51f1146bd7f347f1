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
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/confine"
)

// A Turn is one start of a CLI.
type Turn struct {
	Agent     config.Agent
	Workspace *evidence.Workspace
	// Exec, if set, starts the CLI elsewhere than in the work tree.
	Exec    func(context.Context, evidence.Command) (evidence.Record, error)
	Sandbox confine.Sandbox
	Run     evidence.RunID
	Prompt  string
	// Session is the conversation to continue. Its zero value starts one.
	Session host.Session
	Env     []string
	Timeout time.Duration
	// OnEvent gets each step as it happens, and OnSession the session as soon as it is known.
	OnEvent   func(evidence.Event)
	OnSession func(host.Session)
}

// Run plays the turn. If the session is gone, as on another machine, it starts a new one.
func Run(ctx context.Context, turn Turn) (host.Outcome, error) {
	fresh := host.Session{Agent: turn.Agent.Name}
	if turn.Session.Agent != fresh.Agent {
		turn.Session = fresh
	}
	outcome, err := start(ctx, turn)
	if err == nil && turn.Session.ID != "" && outcome.Failure != "" && !outcome.Worked && !outcome.Record.TimedOut && ctx.Err() == nil {
		note := turn.Agent.Name + " could not continue its session, so it starts a new one"
		turn.OnEvent(evidence.Event{Type: evidence.EventNote, Text: note, Evidence: []evidence.RecordID{outcome.Record.ID}})
		turn.Session = fresh
		return start(ctx, turn)
	}
	return outcome, err
}

func start(ctx context.Context, turn Turn) (host.Outcome, error) {
	h, err := host.Named(turn.Agent.Name)
	if err != nil || h.CLI == nil {
		return host.Outcome{}, fmt.Errorf("there is no agent %q", turn.Agent.Name)
	}
	call := host.Invocation{Session: turn.Session.ID, Confined: turn.Sandbox.Active(), Extra: turn.Agent.Args}
	if turn.Agent.Model != "" {
		call.Extra = append([]string{"--model", turn.Agent.Model}, call.Extra...)
	}
	if h.CLI.ReadUsage != nil {
		file, err := os.CreateTemp("", "flow-usage-*.json")
		if err != nil {
			return host.Outcome{}, err
		}
		defer os.Remove(file.Name())
		call.UsageFile, _ = file.Name(), file.Close()
	}
	words := append([]string{turn.Agent.Name}, lists.Map(h.CLI.Arguments(call), plain.Quote)...)
	log := &host.Stream{CLI: h.CLI, Session: turn.Session, AskedModel: turn.Agent.Model, OnEvent: turn.OnEvent, OnSession: turn.OnSession}
	if turn.Exec == nil {
		turn.Exec = turn.Workspace.Exec
	}
	record, err := turn.Exec(ctx, evidence.Command{
		Line: strings.Join(words, " "), Stdin: strings.NewReader(turn.Prompt), Stdout: log, Timeout: turn.Timeout, Run: turn.Run,
		Env: slices.Concat(h.CLI.Env, turn.Env), Sandbox: turn.Sandbox.ForAgent(h.CLI.State),
	})
	if err != nil {
		return host.Outcome{}, err
	}
	usage, _ := os.ReadFile(call.UsageFile)
	outcome := log.End(record, usage)
	if outcome.Failure == host.Unfinished {
		// What went wrong is then among the words on its standard error.
		output, excerptErr := turn.Workspace.Store.Excerpt(context.WithoutCancel(ctx), record, 6000)
		lines := slices.DeleteFunc(strings.Split(plain.Text(output), "\n"), func(line string) bool { return strings.Contains(line, `":`) })
		outcome.Failure, err = cmp.Or(plain.Line(strings.Join(lines, " "), 600), host.Unfinished), excerptErr
	}
	return outcome, err
}
