// Package model talks to language models. Implement [Model] to plug in one of your own.
package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/flow/flow/evidence"
)

// A Model answers a conversation. It returns only finished replies: a cut stream is an error.
type Model interface {
	// Name is the model's name for people and for the log.
	Name() string
	Complete(ctx context.Context, request Request) (Reply, error)
}

// A Request is one call to a model.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// MaxTokens caps the reply. Zero leaves it to the model's settings.
	MaxTokens int
	// OnText and OnThinking, if set, get the reply's pieces as they arrive.
	OnText, OnThinking func(piece string)
	// OnRetry, if set, is told why the call starts over. The pieces so far are then void.
	OnRetry func(reason string)
}

// A Role says who wrote a message.
type Role string

// The roles of a message.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one turn. It survives a round trip through JSON, so that a conversation can be stored.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`
	// Calls are the tools that an assistant asks for.
	Calls []Call `json:"calls,omitempty"`
	// CallID names the call that a tool result answers, and Failed marks it as an error.
	CallID string `json:"call_id,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Raw is an assistant turn as the service sent it. It goes back untouched, and only to the model named by Origin.
	Raw    json.RawMessage `json:"raw,omitempty"`
	Origin string          `json:"origin,omitempty"`
}

// An Image is a picture sent along with a message.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// A Call is a request to use a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote. It should be a JSON object, and may not be.
	Arguments string `json:"arguments"`
}

// A Tool describes a tool to a model.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// A Reply is a model's finished answer.
type Reply struct {
	Message Message
	// Provider and Model say who answered, which after a fallback is not who was asked.
	Provider, Model string
	FinishReason    string
	// Usage is nil when the service reported none.
	Usage *evidence.Usage
}

// arguments is a call's arguments as they go back to a service, which may refuse anything but an object.
func (c Call) arguments() string {
	if text := strings.TrimSpace(c.Arguments); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return text
	}
	return "{}"
}

// content is a message's text, never empty: several services refuse an empty one.
func (m Message) content() string {
	if strings.TrimSpace(m.Text) != "" {
		return m.Text
	} else if m.Role == ToolResult {
		return "(no output)"
	}
	return "(no text)"
}

func (i Image) dataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

func (t Tool) schema() json.RawMessage {
	if present(t.Schema) {
		return t.Schema
	}
	return json.RawMessage(`{"type":"object","properties":{}}`)
}

// tidy gives each call arguments, and an ID that is unique in the conversation.
func tidy(calls []Call, history []Message) {
	taken := map[string]bool{"": true}
	for _, message := range history {
		for _, call := range message.Calls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = "call_" + rand.Text()[:16]
		}
		taken[calls[i].ID] = true
		calls[i].Arguments = cmp.Or(strings.TrimSpace(calls[i].Arguments), "{}")
	}
}
