package roles

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/prompts"
	"github.com/flow/flow/roles/internal/agentcli"
	"github.com/flow/flow/roles/internal/loop"
)

const (
	// programTimeout ends a program that hangs, in a run that has no budget for time.
	programTimeout = 2 * time.Hour
	maxMessage     = 1 << 20
)

// runProgram plays a turn with an agent command or CLI.
func (t *activeTurn) runProgram(ctx context.Context) (Report, error) {
	tree, err := t.workspace.Snapshot(ctx)
	if err != nil {
		return Report{}, err
	}
	if begun := t.begun(); begun != nil && begun[len(begun)-1].Type != evidence.EventResume {
		// The program may have done its work. See what that is worth before it is started again.
		if t.Duty == Work && begun[0].Tree != tree {
			return Report{Interrupted: true}, nil
		}
		t.Update = paragraphs(t.Update, "An earlier try was interrupted and may have done part of the work. Look at the current state first.")
	}
	prompt, err := t.programPrompt(ctx)
	if err != nil {
		return Report{}, err
	}
	if err := t.emit(ctx, evidence.Event{Type: evidence.EventTurn, Text: prompt, Tree: tree}); err != nil {
		return Report{}, err
	}
	message, record, err := t.startProgram(ctx, prompt)
	if err != nil {
		return Report{}, err
	}
	if err := t.emit(ctx, evidence.Event{Type: evidence.EventNote, Tree: record.TreeAfter, Evidence: []evidence.RecordID{record.ID}}); err != nil {
		return Report{}, err
	} else if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	message = strings.TrimSpace(plain.Text(mask.Default().String(message)))
	if reason, found := marked(message, "GIVE UP:"); found {
		return Report{Summary: reason, GaveUp: true}, nil
	} else if question, found := marked(message, "ASK USER:"); found && question != "" {
		return Report{}, loop.Question(question)
	}
	report, err := t.fromProse(ctx, message, "")
	if err != nil || record.Succeeded() && t.brokeOff == "" {
		return report, err
	}
	return report, t.programFailed(ctx, record, &report)
}

func (t *activeTurn) programPrompt(ctx context.Context) (string, error) {
	duty := prompts.Get("duty-agent")
	if t.Duty == Answer {
		duty = prompts.Get("duty-agent-answer")
	}
	var own string
	var err error
	if role := t.config.Team.Roles[t.Role]; role.Prompt+role.PromptFile == "" {
		own = role.Instructions
	} else if own, err = t.rolePrompt(ctx, t.Role); err != nil {
		return "", err
	}
	guidance, err := t.guidance(ctx)
	advice := t.advise(ctx, nil)
	if len(advice.Safety) > 0 {
		// Its last line points back at the built-in rules, which here follow.
		advice.Safety = advice.Safety[:len(advice.Safety)-1]
	}
	parts := slices.Concat([]string{t.Brief, t.Update, own, guidance, duty}, advice.Instructions, advice.Safety, []string{prompts.Get("safety")})
	return mask.ForAgent(ctx, paragraphs(parts...)) + "\n", err
}

func (t *activeTurn) startProgram(ctx context.Context, prompt string) (string, evidence.Record, error) {
	env := []string{fmt.Sprintf("FLOW_ATTEMPT=%d", t.Attempt)}
	for _, name := range host.RunVariables {
		env = append(env, name+"="+string(t.Log.ID()))
	}
	if t.settings.AgentCommand == "" {
		return t.startAgent(ctx, prompt, env)
	}
	message := plain.Tail{Limit: maxMessage}
	record, err := t.workspace.Exec(ctx, evidence.Command{
		Line: t.settings.AgentCommand, Stdin: strings.NewReader(prompt), Stdout: &message, Timeout: programTimeout, Run: t.Log.ID(), Env: env,
	})
	return message.String(), record, err
}

// programFailed keeps a program that broke off from being taken for one that finished.
func (t *activeTurn) programFailed(ctx context.Context, record evidence.Record, report *Report) error {
	output, err := t.workspace.Store.Excerpt(ctx, record, 1500)
	if err != nil {
		return err
	}
	output = strings.TrimSpace(plain.Text(output))
	how := fmt.Sprintf("ended with exit status %d", record.ExitCode)
	if t.brokeOff != "" {
		how, output = "broke off", t.brokeOff
	}
	if record.TimedOut {
		how = "timed out after " + plain.Duration(programTimeout)
	}
	if (record.ExitCode == 126 || record.ExitCode == 127) && record.TreeAfter == record.TreeBefore {
		return fmt.Errorf("the agent command could not be started: %s; it runs from the repository's root, so check its path", plain.Line(output, 300))
	} else if record.ExitCode == 0 && !record.TimedOut && t.brokeOff == "" {
		return nil
	}
	report.Failure = &evidence.Finding{Code: finding.AgentFailed, Verdict: evidence.Unverified,
		Message: "the agent " + how + ", so its work may be unfinished", Detail: output, Evidence: record.ID}
	return t.emit(ctx, evidence.Event{Type: evidence.EventNote, Text: fmt.Sprintf("the agent %s: %s", how, output[strings.LastIndexByte(output, '\n')+1:])})
}

// marked finds a marker at the start of a message or of its last line, and returns what follows it.
func marked(message, marker string) (string, bool) {
	for _, text := range []string{message, message[strings.LastIndexByte(message, '\n')+1:]} {
		if rest, found := strings.CutPrefix(strings.TrimLeft(text, " *#>"), marker); found {
			return strings.TrimSpace(strings.TrimLeft(rest, "*")), true
		}
	}
	return "", false
}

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
		return "", record, fmt.Errorf("%s did no work: %s; check that it runs by itself and is signed in (`flow log %s` prints its output)",
			turn.Agent.Name, outcome.Failure, record.ID)
	}
	t.brokeOff = outcome.Failure
	return outcome.Message, record, nil
}
