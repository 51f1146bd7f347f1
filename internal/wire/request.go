// Package wire reads and writes the HTTP bodies of Chat Completions, Responses and Anthropic's Messages,
// for the client of models, the scripted model, and a cassette's recorder and player.
package wire

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
)

// An API is one of the three protocols, named as in flow.yml.
type API string

// The protocols.
const (
	Other     API = ""
	Chat      API = "chat"
	Responses API = "responses"
	Messages  API = "messages"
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
	API API
	// Body is the whole request, for its settings.
	Body  jsonv.Value
	Model string
	// System is the instructions, and the system messages that come before any other.
	System   string
	Messages []Message
	Tools    []Tool
	// Previous is the id of the response that this one continues.
	Previous          string
	Stream, WithUsage bool
}

// The roles of a message.
const (
	System     = "system"
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// A Message is a turn of the history. A tool's result answers the call CallID.
type Message struct {
	Role, Text string
	Images     []Image
	Calls      []Call
	CallID     string
	Failed     bool
}

// An Image is a picture in a message.
type Image struct {
	MediaType string
	Data      []byte
}

// A Call is a use of a tool. Its arguments are as the model wrote them.
type Call struct{ ID, Name, Arguments string }

// A Tool is one that a request offers.
type Tool struct {
	Name, Type, Description string
	Schema                  json.RawMessage
}

// Offers returns the request's tool of that name, or nil.
func (r Request) Offers(name string) *Tool {
	if at := slices.IndexFunc(r.Tools, func(tool Tool) bool { return tool.Name == name }); at >= 0 {
		return &r.Tools[at]
	}
	return nil
}

// ParseRequest reads a request's body. Where a text comes in parts, they are joined with gap.
func ParseRequest(api API, body []byte, gap string) (Request, error) {
	root, err := jsonv.ParsePython(string(body))
	r := Request{
		API: api, Body: root, Model: root.Get("model").Text, Previous: root.Get("previous_response_id").Text,
		System: readContent(root.Get("system"), gap).Text + readContent(root.Get("instructions"), gap).Text,
		Stream: root.Get("stream").True(), WithUsage: root.At("/stream_options/include_usage").True(),
	}
	r.offer(root.Get("tools"))
	if input := root.Get("input"); input.Kind == jsonv.String {
		r.Messages = []Message{{Role: User, Text: input.Text}}
	}
	for _, item := range slices.Concat(root.Get("messages").Elements(), root.Get("input").Elements()) {
		for _, message := range readItem(item, gap) {
			switch last := len(r.Messages) - 1; {
			case message.Role == System && last < 0:
				r.System = strings.TrimPrefix(r.System+"\n"+message.Text, "\n")
			case isCall(item) && last >= 0 && r.Messages[last].Role == Assistant:
				r.Messages[last].Calls = append(r.Messages[last].Calls, message.Calls...)
			default:
				r.Messages = append(r.Messages, message)
			}
		}
	}
	return r, err
}

func (r *Request) offer(tools jsonv.Value) {
	for _, tool := range tools.Elements() {
		about := firstGiven(tool.Get("function"), tool.Get("custom"), tool)
		offered := Tool{Name: about.Get("name").Text, Type: tool.Get("type").Text, Description: about.Get("description").Text}
		if schema := firstGiven(about.Get("parameters"), about.Get("input_schema")); !schema.Absent() {
			offered.Schema = schema.Dumps()
		}
		r.Tools = append(r.Tools, offered)
		r.offer(tool.Get("tools"))
	}
}

func firstGiven(values ...jsonv.Value) jsonv.Value {
	return values[max(0, slices.IndexFunc(values, func(v jsonv.Value) bool { return !v.Absent() }))]
}

// isCall is true of the items in which Responses lists a reply's calls, apart from its text.
func isCall(item jsonv.Value) bool {
	return item.Get("type").Text == "function_call" || item.Get("type").Text == "custom_tool_call"
}

// readItem reads a message or an item of any of the protocols, whose shapes do not clash.
func readItem(item jsonv.Value, gap string) (messages []Message) {
	addResult := func(id, content jsonv.Value, failed bool) {
		result := readContent(content, gap)
		result.Role, result.CallID, result.Failed = ToolResult, id.Text, failed
		messages = append(messages, result)
	}
	if kind := item.Get("type").Text; isCall(item) {
		return []Message{{Role: Assistant, Calls: []Call{readCall(item.Get("call_id"), item)}}}
	} else if kind == "function_call_output" || kind == "custom_tool_call_output" {
		addResult(item.Get("call_id"), item.Get("output"), false)
	}
	message := readContent(item.Get("content"), gap)
	message.Role, message.CallID = item.Get("role").Text, item.Get("tool_call_id").Text
	message.Text += item.Get("refusal").Text
	for _, made := range item.Get("tool_calls").Elements() {
		message.Calls = append(message.Calls, readCall(made.Get("id"), made.Get("function")))
	}
	for _, block := range item.Get("content").Elements() {
		switch block.Get("type").Text {
		case "tool_use":
			message.Calls = append(message.Calls, readCall(block.Get("id"), block))
		case "tool_result":
			addResult(block.Get("tool_use_id"), block.Get("content"), block.Get("is_error").True())
		}
	}
	if message.Role == "developer" {
		message.Role = System
	}
	onlyResults := messages != nil && message.Text == "" && message.Images == nil
	if onlyResults || !slices.Contains([]string{System, User, Assistant, ToolResult}, message.Role) {
		return messages
	}
	return append(messages, message)
}

func readCall(id, function jsonv.Value) Call {
	return Call{id.Text, function.Get("name").Text, function.Get("arguments").Written() + function.Get("input").Written()}
}

// readContent reads the text and the pictures of a string, or of a list of parts.
func readContent(content jsonv.Value, gap string) (message Message) {
	addImage := func(mediaType, encoded string) {
		data, _ := base64.StdEncoding.DecodeString(encoded)
		message.Images = append(message.Images, Image{mediaType, data})
	}
	var texts []string
	for _, part := range content.Elements() {
		if address := cmp.Or(part.Get("image_url").Text, part.At("/image_url/url").Text); address != "" {
			mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
			addImage(mediaType, encoded)
		} else if part.Get("type").Text == "image" {
			addImage(part.At("/source/media_type").Text, part.At("/source/data").Text)
		} else if text := part.Get("text").Text + part.Get("refusal").Text; text != "" {
			texts = append(texts, text)
		}
	}
	message.Text = content.Text + strings.Join(texts, gap)
	return message
}
