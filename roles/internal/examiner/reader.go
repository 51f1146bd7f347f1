package examiner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/prompts"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/model"
)

const longestRead = 40_000

// Reader has a model list a task's criteria and a message's claims. The judge sets its time limit.
func (s Seat) Reader(player model.Model) func(*evidence.Log, int) *reading.Reader {
	return func(log *evidence.Log, attempt int) *reading.Reader {
		return &reading.Reader{Name: player.Name(), Read: func(ctx context.Context, task, message string) (read reading.Reading, _ error) {
			finish := loop.Typed("report", "List what the texts say.", func(_ context.Context, in reading.Reading) (loop.Result, error) {
				read = in
				return loop.Result{Text: "Received.", Report: json.RawMessage("{}")}, nil
			})
			l := &loop.Loop{Role: config.RoleReader, Attempt: attempt, Model: player, System: prompts.Get("reader"), Tools: []loop.Tool{finish},
				Log: log, History: loop.Replay(nil, config.RoleReader, false), MaxSteps: 2, Reminder: "Call report.",
				Allow: func(inputTokens int) (int, error) { return s.Allow(nil, inputTokens) }}
			if err := l.Begin(ctx, "## The task\n"+plain.Ends(task, longestRead)+"\n\n## The message\n"+plain.Ends(message, longestRead), ""); err != nil {
				return read, err
			}
			ending, err := l.Run(ctx)
			if err == nil && ending.Report == nil {
				err = errors.New(cmp.Or(ending.Cut, "it answered only in words"))
			}
			end := evidence.Event{Type: evidence.EventTurnEnd, Role: config.RoleReader, Attempt: attempt, Data: aside}
			return read, errors.Join(err, log.Append(context.WithoutCancel(ctx), end))
		}}
	}
}
