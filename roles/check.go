package roles

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/model"
)

// A Check scores or flags each reply of a model. One that returns an error flags the reply.
type Check struct {
	Name string
	// Roles is empty for all.
	Roles []string
	// Block sends a flagged reply back to the model, with none of its calls run.
	Block bool
	Run   func(ctx context.Context, reply model.Message) (Score, error)
}

// A Score is what a check made of one reply. It is the Data of a note in the log.
type Score struct {
	// Check is filled in by flow.
	Check   string   `json:"check"`
	Value   *float64 `json:"score,omitempty"`
	Flagged bool     `json:"flagged,omitempty"`
	Reason  string   `json:"reason,omitempty"`
}

type review = func(context.Context, model.Message) (objection string, err error)

// reviewWith returns nil if there are no checks.
func reviewWith(checks []Check, emit func(context.Context, evidence.Event) error) review {
	if len(checks) == 0 {
		return nil
	}
	return func(ctx context.Context, reply model.Message) (objection string, _ error) {
		for _, check := range checks {
			score, err := check.Run(ctx, reply)
			if ctx.Err() != nil {
				return "", context.Cause(ctx)
			} else if err != nil {
				score = Score{Flagged: true, Reason: "the check could not run: " + err.Error()}
			}
			score.Check, score.Reason = check.Name, plain.Line(score.Reason, 500)
			note := evidence.Event{Type: evidence.EventNote}
			if score.Flagged {
				note.Text = fmt.Sprintf("check %s flagged a reply: %s", check.Name, cmp.Or(score.Reason, "no reason given"))
			}
			if score.Flagged && check.Block {
				objection = paragraphs(objection, fmt.Sprintf("Your reply was blocked by the check %s, and nothing in it was run. %s", check.Name, score.Reason))
			}
			if note.Data, err = json.Marshal(score); err != nil {
				return "", err
			} else if err := emit(ctx, note); err != nil {
				return "", err
			}
		}
		return objection, nil
	}
}

func (t *activeTurn) reviewer() review {
	checks := slices.Clone(t.settings.Checks)
	for _, spec := range t.config.Team.Checks {
		checks = append(checks, Check{Name: spec.Name, Roles: spec.Roles, Block: spec.Block,
			Run: func(ctx context.Context, reply model.Message) (Score, error) { return t.runCheck(ctx, spec, reply) }})
	}
	return reviewWith(slices.DeleteFunc(checks, func(c Check) bool { return len(c.Roles) > 0 && !slices.Contains(c.Roles, t.Role) }), t.emit)
}

// runCheck gives a command the reply as JSON. It may print a number or a Score, and flags by failing.
func (t *activeTurn) runCheck(ctx context.Context, spec config.ReplyCheck, reply model.Message) (Score, error) {
	input, err := json.Marshal(struct {
		Role  string       `json:"role"`
		Text  string       `json:"text"`
		Calls []model.Call `json:"calls"`
	}{t.Role, reply.Text, append([]model.Call{}, reply.Calls...)})
	if err != nil {
		return Score{}, err
	}
	record, err := t.workspace.Exec(ctx, evidence.Command{Line: spec.Run, Stdin: bytes.NewReader(input),
		Timeout: cmp.Or(spec.Timeout, time.Minute), Run: t.Log.ID(), Sandbox: t.sandbox(true)})
	if err != nil {
		return Score{}, err
	}
	output, err := t.workspace.Store.Excerpt(ctx, record, 4000)
	output = strings.TrimSpace(plain.Text(output))
	var score Score
	var number float64
	if json.Unmarshal([]byte(output), &number) == nil {
		score.Value = &number
	} else if json.Unmarshal([]byte(output), &score) != nil {
		score = Score{Reason: output}
	}
	score.Flagged = score.Flagged || !record.Succeeded()
	return score, err
}
