package loop

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/model"
)

// A remark is the Data of a note that bears on a conversation.
type remark struct {
	// Said is a message to the model. Key keeps it from being said twice.
	Said string `json:"said,omitempty"`
	Key  string `json:"key,omitempty"`
	// Summary replaces all messages so far.
	Summary string `json:"summary,omitempty"`
	// Reviewed says that the last reply has been through the checks, and Objection why it was blocked.
	Reviewed  bool   `json:"reviewed,omitempty"`
	Objection string `json:"objection,omitempty"`
}

// These keys are counted, and may be said again.
const (
	reminderKey  = "reminder"
	truncatedKey = "truncated"
)

// A History is one role's conversation. It is a fold over that role's events, so a live turn and a
// resumed one take the same path.
type History struct {
	// forgetful conversations start afresh with each turn.
	forgetful bool
	messages  []model.Message
	// task is the first input, and input the latest. Compaction keeps both.
	task, input string
	// trail has a line for each call so far.
	trail []string
	// said holds the keys of the remarks that are not to be made again.
	said []string
	// commands are the records that the role's tools made, in order.
	commands []evidence.RecordID

	turn
}

// turn is what starts afresh with each input.
type turn struct {
	steps, reminders, truncations int
	// pending are the last reply's calls that have no result yet. The first has begun if started is set.
	pending   []model.Call
	started   bool
	answer    *string
	reviewed  bool
	objection string
	report    json.RawMessage
	// reminded is the reply that drew the reminder, for as long as no call has followed it.
	reminded string
	// prints identify the latest calls together with their results.
	prints   []string
	failures map[string]int
}

// Replay rebuilds a role's conversation from a run's events. Unless it is continuous, each turn starts afresh.
func Replay(events []evidence.Event, role string, continuous bool) *History {
	h := &History{forgetful: !continuous}
	for _, event := range events {
		if event.Role == role {
			h.apply(event)
		}
	}
	return h
}

// Commands lists the records that the role's tools have made, oldest first.
func (h *History) Commands() []evidence.RecordID { return h.commands }

// Remembers reports whether a new turn will see earlier ones.
func (h *History) Remembers() bool { return !h.forgetful && len(h.messages) > 0 }

// Failures counts the failed calls of a tool in this turn.
func (h *History) Failures(tool string) int { return h.failures[tool] }

// Answer returns the person's answer to the call that is waiting for one.
func (h *History) Answer() (string, bool) {
	if h.answer == nil {
		return "", false
	}
	return *h.answer, true
}

func (h *History) apply(event evidence.Event) {
	switch event.Type {
	case evidence.EventTurn:
		if h.forgetful {
			*h = History{forgetful: true}
		}
		// A turn that was abandoned must not leave calls without results.
		for _, call := range h.pending {
			h.messages = append(h.messages, model.Message{Role: model.ToolResult, CallID: call.ID, Text: interrupted, Failed: true})
		}
		h.turn, h.input = turn{}, event.Text
		if len(h.messages) == 0 {
			h.task = event.Text
		}
		h.say(event.Text)
	case evidence.EventModelEnd:
		var reply model.Message
		if json.Unmarshal(event.Data, &reply) == nil {
			h.messages = append(h.messages, reply)
			h.pending, h.reviewed, h.objection = slices.Clone(reply.Calls), false, ""
			if h.steps++; len(reply.Calls) > 0 {
				h.reminded = ""
			}
		}
	case evidence.EventToolStart:
		h.started = true
	case evidence.EventToolEnd:
		h.applyResult(event)
	case evidence.EventResume:
		if event.Text != "" {
			h.answer = &event.Text
		}
	case evidence.EventNote:
		var note remark
		if json.Unmarshal(event.Data, &note) == nil {
			h.applyRemark(note)
		}
	}
}

func (h *History) applyResult(event evidence.Event) {
	if len(h.pending) == 0 || event.Tool == nil {
		return
	}
	call, result := h.pending[0], event.Tool
	h.pending, h.started, h.answer = h.pending[1:], false, nil
	h.messages = append(h.messages, model.Message{Role: model.ToolResult, CallID: call.ID, Text: result.Result, Failed: result.Failed})
	h.commands = append(h.commands, event.Evidence...)
	if len(event.Data) > 0 {
		h.report = event.Data
	}
	if result.Failed {
		if h.failures == nil {
			h.failures = map[string]int{}
		}
		h.failures[result.Name]++
	}
	headline, output, _ := strings.Cut(result.Result, "\n")
	h.trail = append(h.trail, plain.Line(call.Name+" "+call.Arguments, 160)+" -> "+plain.Line(headline, 120))
	if len(event.Evidence) == 0 {
		// Only a command's first line differs each time: it holds the evidence id.
		output = result.Result
	}
	h.prints = append(h.prints[max(0, len(h.prints)-repeatWindow+1):], call.Name+call.Arguments+string(event.Tree)+output)
}

func (h *History) applyRemark(note remark) {
	switch {
	case note.Summary != "":
		h.messages, h.said = nil, nil
		h.say(note.Summary)
	case note.Said != "":
		reply, _ := h.lastReply()
		h.say(note.Said)
		if note.Key == reminderKey {
			h.reminders, h.reminded = h.reminders+1, reply.Text
		} else if note.Key == truncatedKey {
			h.truncations++
		} else if note.Key != "" {
			h.said = append(h.said, note.Key)
		}
	case note.Reviewed:
		h.reviewed, h.objection = true, note.Objection
	}
}

// say appends to a user message that is still unanswered, since some chat templates refuse two in a row.
func (h *History) say(text string) {
	if last := len(h.messages) - 1; last >= 0 && h.messages[last].Role == model.User {
		h.messages[last].Text += "\n\n" + text
		return
	}
	h.messages = append(h.messages, model.Message{Role: model.User, Text: text})
}

// lastReply returns the model's latest message in this turn, and whether nothing has followed it.
func (h *History) lastReply() (reply model.Message, isLast bool) {
	for i, message := range slices.Backward(h.messages) {
		if h.steps > 0 && message.Role == model.Assistant {
			return message, i == len(h.messages)-1
		}
	}
	return model.Message{}, false
}

// lastWords puts back what the reminder drew, since a model often answers that with "as I said".
func (h *History) lastWords(reply string) string {
	if h.reminded == "" || h.reminded == noReply || strings.Contains(reply, h.reminded) {
		return reply
	} else if reply == noReply {
		return h.reminded
	}
	return h.reminded + "\n\n" + reply
}

// repeats counts how often the latest call has lately been made with the same result.
func (h *History) repeats() (count int) {
	for _, fingerprint := range h.prints {
		if fingerprint == h.prints[len(h.prints)-1] {
			count++
		}
	}
	return count
}
