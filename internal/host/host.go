// Package host speaks the hook protocols of the agent hosts: it reads their payloads as events and
// writes answers in their forms.
package host

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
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
}

// A Host is one agent program.
type Host struct {
	Name, Title string
	// Events maps kinds to the host's names for them.
	Events map[Kind]string
	// DefaultTimeout is what the host allows a hook whose entry sets none.
	DefaultTimeout time.Duration
	// JoinsReplies says that the stop event's message is every reply since the prompt.
	JoinsReplies bool

	encode func(Kind, Answer) []reply
}

// All lists the hosts.
func All() []*Host { return []*Host{Claude, Codex, Gemini, Copilot, Cursor, OpenCode} }

// Named finds a host.
func Named(name string) (*Host, error) {
	var names []string
	for _, h := range All() {
		if strings.EqualFold(h.Name, strings.TrimSpace(name)) {
			return h, nil
		}
		names = append(names, h.Name)
	}
	return nil, fmt.Errorf("unknown host %q; use one of: %s, git", name, strings.Join(names, ", "))
}

// Encode returns all that the hook prints.
func (h *Host) Encode(kind Kind, answer Answer) []byte {
	var out []byte
	for _, line := range h.encode(kind, answer) {
		// A reply holds only strings, which always encode.
		data, _ := json.Marshal(line)
		out = append(append(out, data...), '\n')
	}
	return out
}

// A reply has the keys of every host. Each adapter sets only its own, since Codex ignores an answer with others.
type reply struct {
	Decision      string `json:"decision,omitempty"`
	Reason        string `json:"reason,omitempty"`
	SystemMessage string `json:"systemMessage,omitempty"`

	Specific           *reply `json:"hookSpecificOutput,omitempty"`
	EventName          string `json:"hookEventName,omitempty"`
	PermissionDecision string `json:"permissionDecision,omitempty"`
	PermissionReason   string `json:"permissionDecisionReason,omitempty"`

	Type    string `json:"type,omitempty"`
	Message string `json:"message,omitempty"`

	Continue     bool   `json:"continue,omitempty"`
	Followup     string `json:"followup_message,omitempty"`
	Permission   string `json:"permission,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
}
