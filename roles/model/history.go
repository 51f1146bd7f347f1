package model

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"
)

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
