// Package loop lets a model use tools until it reports. Every step is an event, and the
// conversation is rebuilt from those events, so a turn can stop anywhere and go on later.
package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/roles/model"
)

const (
	maxResult      = 16_000
	maxTruncations = 3
	// A call that gives the same result repeatWarning times among the last repeatWindow is pointed out,
	// and at repeatLimit the turn ends.
	repeatWindow  = 12
	repeatWarning = 3
	repeatLimit   = 5
	noReply       = "(no reply)"
)

// A Loop is one turn of one role.
type Loop struct {
	Role    string
	Attempt int
	Model   model.Model
	System  string
	// Images go with the first message.
	Images  []model.Image
	Tools   []Tool
	Log     *evidence.Log
	History *History
	// MaxSteps limits the model calls of the turn.
	MaxSteps int
	// Reminder is said once to a model that answers in prose. If it is empty, prose ends the turn at once.
	Reminder string

	// The rest is optional.

	// Allow is asked before each request, with an estimate of its size. It may cap the reply.
	Allow func(inputTokens int) (maxOutputTokens int, err error)
	// Advise says what the rules add at this point.
	Advise func(context.Context) Advice
	// Review scores a reply. An objection sends it back with none of its calls run.
	Review func(context.Context, model.Message) (objection string, err error)
	// Stub gives a result in place of running a tool.
	Stub func(evidence.ToolCall) (result string, err error)

	offered []model.Tool
}

// Advice is what rules add to a turn.
type Advice struct {
	// Instructions are each said once.
	Instructions []string
	// Safety instructions are said again after any other, so that they always come last.
	Safety []string
	// Unlocked tools can be called although the request does not list them.
	Unlocked []Tool
	// Annotations are added to results, by the tool's name.
	Annotations map[string]string
}

// An Ending says how a turn ended.
type Ending struct {
	// Report is what a tool ended the turn with, if one did. Text is the model's last word.
	Report json.RawMessage
	Text   string
	// Cut says why the turn was cut short, if it was.
	Cut string
}

// Begin starts a turn with an input.
func (l *Loop) Begin(ctx context.Context, input string, tree evidence.TreeID) error {
	return l.record(ctx, evidence.Event{Type: evidence.EventTurn, Text: mask.ForAgent(ctx, input), Tree: tree})
}

// Say tells the model something, once the calls that are waiting have their results.
func (l *Loop) Say(ctx context.Context, text string) error {
	if err := l.settle(ctx); err != nil {
		return err
	}
	return l.note(ctx, "", remark{Said: text})
}

// Run goes on from wherever the history stands until the turn ends.
func (l *Loop) Run(ctx context.Context) (Ending, error) {
	h := l.History
	for _, tool := range l.Tools {
		l.offered = append(l.offered, model.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()})
	}
	for {
		if err := l.settle(ctx); err != nil {
			return Ending{}, err
		}
		reply, inProse := h.lastReply()
		var err error
		switch {
		case h.report != nil:
			return Ending{Report: h.report, Text: reply.Text}, nil
		case inProse && h.objection != "":
			err = l.note(ctx, "", remark{Said: h.objection})
		case inProse && (l.Reminder == "" || h.reminders > 0):
			return Ending{Text: h.lastWords(reply.Text)}, nil
		case h.steps >= l.MaxSteps:
			return Ending{Cut: fmt.Sprintf("it used all of its %d steps", l.MaxSteps)}, nil
		case h.repeats() >= repeatLimit:
			return Ending{Cut: "it kept making the same call with the same result"}, nil
		case h.truncations >= maxTruncations:
			return Ending{Cut: "its replies kept being cut off at their token limit"}, nil
		case inProse:
			err = l.note(ctx, "", remark{Said: l.Reminder, Key: reminderKey})
		default:
			err = l.step(ctx)
		}
		if err != nil {
			return Ending{}, err
		}
	}
}

// settle reviews the last reply and answers its calls.
func (l *Loop) settle(ctx context.Context) error {
	h := l.History
	if reply, isLast := h.lastReply(); isLast && l.Review != nil && !h.reviewed {
		objection, err := l.Review(ctx, reply)
		if err == nil {
			err = l.note(ctx, "", remark{Reviewed: true, Objection: objection})
		}
		if err != nil {
			return err
		}
	}
	for len(h.pending) > 0 {
		if err := context.Cause(ctx); err != nil {
			return err
		} else if err := l.answer(ctx, h.pending[0]); err != nil {
			return err
		}
	}
	return nil
}

// step makes one request, after compacting the conversation if it is too long.
func (l *Loop) step(ctx context.Context) error {
	h := l.History
	if room := l.room(); h.size() > room {
		if _, err := l.compact(ctx, room/2); err != nil {
			return err
		}
	}
	for {
		if err := l.instruct(ctx); err != nil {
			return err
		}
		err := l.request(ctx)
		if errors.Is(err, model.ErrTruncated) {
			return l.note(ctx, "", remark{Said: "Your reply was too long and was cut off, so none of it counted. Be brief, and make smaller edits.", Key: truncatedKey})
		} else if !errors.Is(err, model.ErrContextOverflow) {
			return err
		}
		if smaller, compactErr := l.compact(ctx, h.size()/3); compactErr != nil || !smaller {
			return cmp.Or(compactErr, fmt.Errorf("%w, and nothing but the task is left to remove; shorten it, or use a model with a larger window", err))
		}
	}
}

func (l *Loop) advice(ctx context.Context) Advice {
	if l.Advise == nil {
		return Advice{}
	}
	return l.Advise(ctx)
}

func (l *Loop) instruct(ctx context.Context) error {
	advice := l.advice(ctx)
	said := func(text string) bool { return slices.Contains(l.History.said, mask.Default().String(text)) }
	due := slices.DeleteFunc(slices.Clone(advice.Instructions), said)
	if len(due) == 0 && len(slices.DeleteFunc(slices.Clone(advice.Safety), said)) == 0 {
		return nil
	}
	for _, text := range append(due, advice.Safety...) {
		if err := l.note(ctx, "", remark{Said: text, Key: mask.Default().String(text)}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loop) request(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	request := model.Request{System: l.System, Messages: slices.Clone(l.History.messages), Tools: l.offered,
		OnText: l.stream(ctx, evidence.EventToken), OnThinking: l.stream(ctx, evidence.EventThinking)}
	request.OnRetry = func(reason string) {
		// If the store has failed, the event that ends this call will say so.
		_ = l.Log.Append(ctx, evidence.Event{Type: evidence.EventNote, Role: l.Role, Attempt: l.Attempt, Text: "retrying: " + reason})
	}
	request.Messages[0].Images = l.Images
	estimate := (l.fixedSize() + l.History.size()) / bytesPerToken
	var err error
	if l.Allow != nil {
		if request.MaxTokens, err = l.Allow(estimate); err != nil {
			return err
		}
	}
	size, _ := json.Marshal(Estimate{estimate})
	if err := l.record(ctx, evidence.Event{Type: evidence.EventModelStart, Model: &evidence.ModelCall{Name: l.Model.Name()}, Data: size}); err != nil {
		return err
	}
	began := time.Now()
	reply, err := l.Model.Complete(ctx, request)
	call := &evidence.ModelCall{Provider: reply.Provider, Name: cmp.Or(reply.Model, l.Model.Name()), FinishReason: reply.FinishReason,
		Usage: reply.Usage, DurationMS: time.Since(began).Milliseconds()}
	end := evidence.Event{Type: evidence.EventModelEnd, Model: call}
	if err != nil {
		call.Error = err.Error()
		return cmp.Or(l.record(ctx, end), context.Cause(ctx), err)
	}
	message := reply.Message
	message.Role, message.Calls, end.Text = model.Assistant, slices.Clone(message.Calls), message.Text
	if message.Text == "" && len(message.Calls) == 0 {
		// Services refuse an empty message when it is sent back.
		message = model.Message{Role: model.Assistant, Text: noReply}
	}
	for i := range message.Calls {
		message.Calls[i].ID = cmp.Or(message.Calls[i].ID, fmt.Sprintf("call_%d_%d", len(l.History.trail), i))
		call.Calls = append(call.Calls, describe(message.Calls[i]))
	}
	if end.Data, err = json.Marshal(message); err != nil {
		return err
	}
	return l.record(ctx, end)
}

// An Estimate is the Data of a model_start event. It stands in for usage that a service does not report.
type Estimate struct {
	InputTokens int `json:"estimated_input_tokens"`
}

func (l *Loop) stream(ctx context.Context, kind evidence.EventType) func(string) {
	return func(piece string) {
		// These are not stored, so there is nothing to fail.
		_ = l.Log.Append(ctx, evidence.Event{Type: kind, Role: l.Role, Attempt: l.Attempt, Text: piece})
	}
}

func (l *Loop) note(ctx context.Context, text string, note remark) error {
	note.Said = mask.ForAgent(ctx, note.Said)
	data, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return l.record(ctx, evidence.Event{Type: evidence.EventNote, Text: text, Data: data})
}

func (l *Loop) record(ctx context.Context, event evidence.Event) error {
	event.Role, event.Attempt = l.Role, l.Attempt
	if err := l.Log.Append(ctx, event); err != nil {
		return err
	}
	l.History.apply(event)
	return nil
}
