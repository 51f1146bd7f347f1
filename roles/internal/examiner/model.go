package examiner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/internal/toolbox"
	"github.com/flow/flow/roles/model"
)

// sendBacks is how often tests that would be dropped are returned to be mended.
const sendBacks = 2

type report struct {
	Summary string `json:"summary" jsonschema:"what the tests cover, in a sentence or two"`
}

// Model seats a model, with tools that reach only the room.
func (s Seat) Model(player model.Model) *exam.Examiner {
	return &exam.Examiner{Name: player.Name(), ID: "model " + player.Name(), Reader: s.Reader(player),
		Sit: s.take(func(ctx context.Context, t turn) (string, error) { return t.converse(ctx, player) })}
}

func (t turn) converse(ctx context.Context, player model.Model) (summary string, _ error) {
	history := loop.Replay(nil, config.RoleExaminer, false)
	box := toolbox.Box{Workspace: t.Workspace, Room: t.Room, Env: t.env(), Files: toolbox.Files{Root: t.Room.Dir(), Hidden: t.Hidden},
		Run: t.Log.ID(), Sandbox: t.Sandbox, History: history}
	finish := loop.Typed("report", "Hand in the test files that you added. flow runs them on this code first.", func(ctx context.Context, in report) (loop.Result, error) {
		if history.Failures("report") < sendBacks {
			if problems, err := t.Review(ctx); err != nil {
				return loop.Result{}, loop.Fatal{Err: err}
			} else if problems != "" {
				return loop.Result{}, fmt.Errorf("flow would drop these:\n%s\nMend or remove them, and call report again", problems)
			}
		}
		summary = in.Summary
		return loop.Result{Text: "Received.", Report: json.RawMessage("{}")}, nil
	})
	l := &loop.Loop{
		Role: config.RoleExaminer, Attempt: t.Attempt, Model: player, System: t.instructions() + "\n\nFinish by calling report.",
		Tools: append(append(box.Reading(), box.Editing()...), box.Command(), finish), Log: t.Log, History: history,
		MaxSteps: t.MaxSteps, Reminder: "Write the tests with the tools, then call report.",
		Allow: func(inputTokens int) (int, error) {
			events, err := t.events(ctx)
			most, spent := t.Allow(events, inputTokens)
			return most, errors.Join(err, spent)
		},
	}
	if err := l.Begin(ctx, t.brief(), ""); err != nil {
		return "", err
	}
	_, err := l.Run(ctx)
	return summary, err
}
