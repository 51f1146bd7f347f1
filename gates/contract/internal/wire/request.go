// Package wire reads and writes the HTTP bodies of Chat Completions, Responses and Anthropic's Messages,
// as far as a cassette needs them.
package wire

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/jsonv"
)

// An API is one of the three protocols.
type API int

// The protocols.
const (
	Other API = iota
	Chat
	Responses
	Messages
)

// Of says which protocol a request for a reply speaks. Any other request is Other.
func Of(request *http.Request) API {
	switch path := strings.TrimSuffix(request.URL.Path, "/"); {
	case request.Method != http.MethodPost || strings.Contains(path, "/threads/"):
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat
	case strings.HasSuffix(path, "/responses"):
		return Responses
	case strings.HasSuffix(path, "/messages"):
		return Messages
	}
	return Other
}

// A Request is what a model was asked.
type Request struct {
	API      API
	Model    contract.Model
	System   string
	Messages []Message
	// Tools maps each tool on offer to its type.
	Tools map[string]string
	// Previous is the id of the response that this one continues.
	Previous          string
	Stream, WithUsage bool
}

// A Message is a turn of the history. One of the role Tool is the result of the call CallID.
type Message struct {
	Role   contract.Role
	Text   string
	Calls  []contract.Call
	CallID string
	Failed bool
}

// ParseRequest reads a request's body.
func ParseRequest(api API, body []byte) (Request, error) {
	root, err := jsonv.ParsePython(string(body))
	r := Request{
		API: api, Model: settings(api, root), Tools: map[string]string{}, Previous: root.Get("previous_response_id").Text,
		System: text(root.Get("system")) + text(root.Get("instructions")),
		Stream: root.Get("stream").True(), WithUsage: root.Get("stream_options").Get("include_usage").True(),
	}
	r.offer(root.Get("tools"))
	if input := root.Get("input"); input.Kind == jsonv.String {
		r.add(Message{Role: contract.User, Text: input.Text})
	}
	for _, item := range append(root.Get("messages").Elements(), root.Get("input").Elements()...) {
		for _, message := range readItem(item) {
			r.add(message)
		}
	}
	return r, err
}

func (r *Request) offer(tools jsonv.Value) {
	for _, tool := range tools.Elements() {
		r.Tools[cmp.Or(tool.Get("name").Text, tool.Get("function").Get("name").Text, tool.Get("custom").Get("name").Text)] = tool.Get("type").Text
		r.offer(tool.Get("tools"))
	}
}

func settings(api API, root jsonv.Value) contract.Model {
	model := contract.Model{Provider: "openai", Model: root.Get("model").Text, Temperature: root.Get("temperature").Num(), TopP: 1, MaxTokens: 4096}
	if api == Messages {
		model.Provider = "anthropic"
	}
	if topP, given := root.Get("top_p").Finite(); given {
		model.TopP = topP
	}
	for _, key := range []string{"max_tokens", "max_completion_tokens", "max_output_tokens"} {
		if limit, given := root.Get(key).Whole(); given {
			model.MaxTokens = limit
		}
	}
	if seed, given := root.Get("seed").Whole(); given {
		model.Seed = &seed
	}
	return model
}

func (r *Request) add(message Message) {
	last := len(r.Messages) - 1
	switch {
	case message.Role == contract.System && last < 0:
		r.System = strings.TrimPrefix(r.System+"\n"+message.Text, "\n")
	case message.Role == contract.Assistant && last >= 0 && r.Messages[last].Role == contract.Assistant:
		// Responses lists the parts of one reply as separate items.
		r.Messages[last].Text += message.Text
		r.Messages[last].Calls = append(r.Messages[last].Calls, message.Calls...)
	default:
		r.Messages = append(r.Messages, message)
	}
}

// readItem reads a message or an item of any of the protocols, whose shapes do not clash.
func readItem(item jsonv.Value) (messages []Message) {
	content := item.Get("content")
	message := Message{Role: contract.Role(item.Get("role").Text), Text: text(content) + item.Get("refusal").Text, CallID: item.Get("tool_call_id").Text}
	switch item.Get("type").Text {
	case "function_call", "custom_tool_call":
		return []Message{{Role: contract.Assistant, Calls: []contract.Call{call(item.Get("call_id"), item)}}}
	case "function_call_output", "custom_tool_call_output":
		return []Message{{Role: contract.Tool, CallID: item.Get("call_id").Text, Text: text(item.Get("output"))}}
	}
	for _, made := range item.Get("tool_calls").Elements() {
		message.Calls = append(message.Calls, call(made.Get("id"), made.Get("function")))
	}
	for _, block := range content.Elements() {
		switch block.Get("type").Text {
		case "tool_use":
			message.Calls = append(message.Calls, call(block.Get("id"), block))
		case "tool_result":
			messages = append(messages, Message{Role: contract.Tool, CallID: block.Get("tool_use_id").Text, Text: text(block.Get("content")), Failed: block.Get("is_error").True()})
		}
	}
	switch message.Role {
	case "developer":
		message.Role = contract.System
	case contract.System, contract.User, contract.Assistant, contract.Tool:
	default:
		return messages
	}
	if messages != nil && message.Text == "" {
		return messages
	}
	return append(messages, message)
}

func call(id, function jsonv.Value) contract.Call {
	return contract.Call{ID: id.Text, Function: function.Get("name").Text, Arguments: contract.Arguments(written(function.Get("arguments")) + written(function.Get("input")))}
}

// written is JSON text, which may come inside a string or as itself.
func written(v jsonv.Value) string {
	if v.Kind == jsonv.String || v.Absent() {
		return v.Text
	}
	return string(v.Dumps())
}

// text reads a string, or joins the text of a list of parts.
func text(content jsonv.Value) string {
	whole := content.Text
	for _, part := range content.Elements() {
		whole += part.Get("text").Text + part.Get("refusal").Text
	}
	return whole
}
