package roles

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/roles/internal/agentcli"
)

// eventSession keeps an agent CLI's session in the log, so that the next attempt continues it even in another process.
const eventSession evidence.EventType = "agent_session"

// startAgent has an agent CLI take the turn.
func (t *activeTurn) startAgent(ctx context.Context, prompt string, env []string) (string, evidence.Record, error) {
	var logErr error
	// Steps that arrive after an interrupt still belong in the log.
	emit := func(event evidence.Event) { logErr = cmp.Or(logErr, t.emit(context.WithoutCancel(ctx), event)) }
	turn := agentcli.Turn{
		Agent: t.roster.Agent, Workspace: t.workspace, Sandbox: t.sandbox(t.Duty != Work), Run: t.Log.ID(),
		Prompt: prompt, Env: env, Timeout: programTimeout, OnEvent: emit,
		OnSession: func(session host.Session) {
			data, _ := json.Marshal(session)
			emit(evidence.Event{Type: eventSession, Data: data})
		},
	}
	for _, event := range t.Events() {
		var session host.Session
		if event.Type == eventSession && event.Role == t.Label && json.Unmarshal(event.Data, &session) == nil {
			turn.Session = session
		}
	}
	outcome, err := agentcli.Run(ctx, turn)
	record := outcome.Record
	if err = cmp.Or(err, logErr); err != nil || outcome.Failure == "" || ctx.Err() != nil {
		return outcome.Message, record, err
	}
	if !outcome.Worked && !record.TimedOut && record.TreeAfter == record.TreeBefore {
		return "", record, fmt.Errorf("%s did no work: %s; check that it runs by itself and is signed in (`flow log %s` prints its output)", turn.Agent.Name, outcome.Failure, record.ID)
	}
	t.brokeOff = outcome.Failure
	return outcome.Message, record, nil
}
