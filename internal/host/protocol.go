package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flow/flow/internal/textfile"
)

// A Kind is a moment in a conversation, whatever a host calls it.
type Kind string

// The kinds of event. Any other is ignored.
const (
	Prompt      Kind = "prompt"
	Stop        Kind = "stop"
	SubtaskStop Kind = "subtask-stop"
	PreTool     Kind = "pre-tool"
	PostTool    Kind = "post-tool"
	// SubtaskStart is a sub-agent's own prompt, and Interrupt a stop that the person or an error has caused.
	SubtaskStart Kind = "subtask-start"
	Interrupt    Kind = "interrupt"
	// Reply carries the last message, on a host whose stop event does not.
	Reply   Kind = "reply"
	Ignored Kind = "ignored"
)

// An Event is one call of the hook.
type Event struct {
	Kind Kind
	// Caller is the host that sent the payload. Route is the host whose settings named the hook.
	Caller, Route *Host
	Session       string
	// Subtask identifies the sub-agent that stopped.
	Subtask string
	Dirs    []string
	Prompt  string
	Author  Author
	// Helpers identifies the sub-agents that a stop lists as running. Wakeups are the prompts that timers will send.
	Helpers, Wakeups []string
	// Message is the agent's last message, if HasMessage.
	Message    string
	HasMessage bool
	Transcript string
	// Retry says that the host is continuing after a block. Not every host can be trusted on this.
	Retry bool
	// Tool is the host's own name for a tool, and Input the call's arguments.
	Tool, ToolID string
	ToolFailed   bool
	Input        json.RawMessage
}

// Nameless reports whether the payload fails to say which conversation it belongs to.
func (e Event) Nameless() bool {
	return slices.Contains([]string{"", "null", "undefined"}, strings.TrimSpace(e.Session))
}

// An Answer lets the agent go on, unless Block is set.
type Answer struct {
	// Block is the reason for the agent.
	Block string `json:"block,omitempty"`
	// Notice is one line for the person.
	Notice string `json:"notice,omitempty"`
	// Context is for the agent, at an event in [Host.TakesContext].
	Context string `json:"context,omitempty"`
}

// MaxPayload is the limit for a payload, which may hold a whole file that a tool is about to write.
const MaxPayload = 64 << 20

// Parse reads a payload that came through route's settings. The event's name is for a payload that has none.
// With an error, the event still says whom to answer.
func Parse(route *Host, eventName string, data []byte) (Event, error) {
	event := Event{Kind: Stop, Caller: route, Route: route}
	if len(data) > MaxPayload {
		return event, textfile.TooLarge("the host's payload", MaxPayload)
	}
	var p Object
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	// PowerShell may add a second byte-order mark, or one that it has read in a Windows code page.
	text = bytes.TrimLeft(text, "\ufeffï»¿")
	if err = cmp.Or(err, json.Unmarshal(text, &p)); err != nil {
		return event, fmt.Errorf("stdin is not a hook payload of %s (%w); `flow doctor` tests the hook", route.Title, err)
	}
	caller := callerOf(route, p)
	event = caller.decode(kindOf(cmp.Or(p.text("hook_event_name"), p.text("hookEventName"), eventName)), p)
	event.Caller, event.Route = caller, route
	switch {
	case event.Kind != "":
	case event.Tool != "":
		event.Kind = PreTool
	case p.has("prompt") && !event.HasMessage:
		event.Kind = Prompt
	default:
		event.Kind = Stop
	}
	if event.Kind == Prompt {
		event.Author, event.Prompt = authorOf(p.text("source"), event.Prompt)
	}
	// A sub-agent's task and stop are not the person's turn.
	if event.Subtask != "" && event.Kind == Prompt {
		event.Kind, event.Session = SubtaskStart, cmp.Or(p.text("parentAgentId"), p.text("parent_agent_id"), event.Session)
	} else if event.Subtask != "" && event.Kind == Stop {
		event.Kind = Ignored
	}
	// Some hosts send the arguments as JSON inside a string.
	if inner := unmarshal[string](event.Input); strings.HasPrefix(inner, "{") && json.Valid([]byte(inner)) {
		event.Input = json.RawMessage(inner)
	}
	return event, nil
}

// callerOf finds the sender, since some hosts also run the hooks in another's settings.
func callerOf(route *Host, p Object) *Host {
	caller := route
	for _, h := range All() {
		if h.sent != nil && h.sent(p) {
			return h
		} else if h.imitates != nil && h.imitates(route, p) {
			caller = h
		}
	}
	return caller
}

// kindOf knows every host's names for events, and flow's own.
func kindOf(name string) Kind {
	if name == "" {
		return ""
	}
	for _, h := range All() {
		for kind, own := range h.Events {
			if strings.EqualFold(name, own) || strings.EqualFold(name, string(kind)) {
				return kind
			}
		}
	}
	return Ignored
}

// takeMessage takes the message from a key of the payload, unless the event has one.
func (e *Event) takeMessage(p Object, key string) {
	if !e.HasMessage {
		e.Message, e.HasMessage = p.text(key), p.has(key)
	}
}

// SampleStop is a stop event in the keys that every host's decoder reads.
func (h *Host) SampleStop(session, dir string) []byte {
	return reply{"hook_event_name": h.Events[Stop], "session_id": session, "cwd": dir}.line()
}
