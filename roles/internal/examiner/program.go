package examiner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/agentcli"
)

// Agent seats an agent CLI. It is told once which of its tests would be dropped.
func (s Seat) Agent(agent config.Agent) *exam.Examiner {
	return &exam.Examiner{Name: agent.Name, ID: fmt.Sprint("agent ", agent), Sit: s.take(func(ctx context.Context, t turn) (string, error) {
		var logErr error
		call := agentcli.Turn{Agent: agent, Workspace: s.Workspace, Exec: t.Room.Exec, Sandbox: s.Sandbox, Run: t.Log.ID(), Env: t.env(),
			Prompt:  mask.ForAgent(ctx, t.instructions()+"\n\n"+t.brief()),
			OnEvent: func(event evidence.Event) { logErr = cmp.Or(logErr, t.emit(context.WithoutCancel(ctx), event)) }}
		var session host.Session
		call.OnSession = func(begun host.Session) { session = begun }
		if err := t.emit(ctx, evidence.Event{Type: evidence.EventTurn, Text: call.Prompt}); err != nil {
			return "", err
		}
		summary, err := t.start(ctx, call)
		if err != nil {
			return "", err
		}
		problems, err := t.Review(ctx)
		if err == nil && problems != "" {
			call.Session, call.Prompt = session, call.Prompt+"\n\n## Your files are in place, and flow would drop these tests. Mend or remove them.\n"+mask.ForAgent(ctx, problems)
			summary, err = t.start(ctx, call)
		}
		return summary, cmp.Or(err, logErr)
	})}
}

func (t turn) start(ctx context.Context, call agentcli.Turn) (string, error) {
	outcome, err := agentcli.Run(ctx, call)
	if err == nil && outcome.Failure != "" {
		err = fmt.Errorf("%s broke off: %s", call.Agent.Name, outcome.Failure)
	}
	return outcome.Message, cmp.Or(t.cite(ctx, outcome.Record), err)
}

func (t turn) cite(ctx context.Context, record evidence.Record) error {
	if record.ID == "" {
		return nil
	}
	return t.emit(context.WithoutCancel(ctx), evidence.Event{Type: evidence.EventNote, Evidence: []evidence.RecordID{record.ID}})
}

// Command seats any program. Where the person typed it, it may be a script of the work tree that the base lacks.
func (s Seat) Command(line string, isTyped bool) *exam.Examiner {
	scripts, identity := map[string][]byte{}, sha256.New()
	for word := range strings.FieldsSeq(line) {
		file := disk.Abs(s.Workspace.Root, strings.Trim(word, `"'`))
		if content, err := os.ReadFile(file); err == nil && len(content) < 1<<20 {
			name, inside := disk.Inside(s.Workspace.Root, file)
			if inside && isTyped {
				scripts[name] = content
			}
			// The base has its own version of one that flow.yml names, which the work cannot change.
			if !inside || isTyped {
				identity.Write(content)
			}
		}
	}
	sit := s.take(func(ctx context.Context, t turn) (string, error) { return t.runCommand(ctx, line, scripts) })
	return &exam.Examiner{Name: plain.Line(mask.Default().String(line), 80), ID: fmt.Sprintf("command %s %x", line, identity.Sum(nil)), Command: line, Sit: sit}
}

func (t turn) runCommand(ctx context.Context, line string, scripts map[string][]byte) (string, error) {
	// The room's parent holds nothing of the project.
	beside, env := filepath.Dir(filepath.Dir(t.Room.Dir())), t.env()
	for name, content := range map[string]string{"FLOW_EXAM_DIFF": t.Diff, "FLOW_EXAM_UNRUN": t.Unrun} {
		if content == "" {
			continue
		} else if err := os.WriteFile(filepath.Join(beside, name), []byte(content), 0o600); err != nil {
			return "", err
		}
		env = append(env, name+"="+filepath.Join(beside, name))
	}
	for name, content := range scripts {
		path := filepath.Join(t.Room.Dir(), name)
		if _, err := os.Lstat(path); err == nil {
			continue
		} else if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o700)); err != nil {
			return "", err
		}
		defer os.Remove(path)
	}
	task := mask.ForAgent(ctx, t.Task) + "\n"
	if err := t.emit(ctx, evidence.Event{Type: evidence.EventTurn, Text: task}); err != nil {
		return "", err
	}
	record, err := t.Room.Exec(ctx, evidence.Command{Line: line, Stdin: strings.NewReader(task), Env: env, Run: t.Log.ID(), Sandbox: t.Sandbox.ForAgent(nil)})
	if err = cmp.Or(err, t.cite(ctx, record)); err != nil || record.Succeeded() {
		return "", err
	}
	output, _ := t.Workspace.Store.Excerpt(context.WithoutCancel(ctx), record, 400)
	return "", fmt.Errorf("the examiner ended with exit status %d (%s): %s", record.ExitCode, record.ID, plain.Line(plain.Text(output), 400))
}
