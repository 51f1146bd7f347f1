package model

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/flow/flow/evidence"
)

// An item is a part of a conversation in the Responses API.
type item struct {
	Type      string     `json:"type"`
	Role      Role       `json:"role,omitempty"`
	Content   []itemPart `json:"content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments verbatim   `json:"arguments,omitempty"`
	// Output is a string or []itemPart.
	Output any `json:"output,omitempty"`
}

type itemPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
}

// responses calls the Responses API. Nothing is stored at the service, so the whole history goes each time.
func (s *service) responses(ctx context.Context, request Request) (Reply, error) {
	typed := openai.CreateResponseRequest{Model: s.Model, Instructions: request.System, MaxOutputTokens: request.MaxTokens, Store: new(false)}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.schema()})
		// Strict mode would make optional arguments required.
		function.Parameters["strict"] = false
		typed.Tools = append(typed.Tools, function)
	}
	if s.Effort != "" {
		typed.Reasoning = &openai.ResponseReasoning{Effort: s.Effort}
	}
	if s.Effort != "" || s.provider == "azure" || reasoningName().MatchString(s.Model) {
		typed.Include = []openai.ResponseInclude{"reasoning.encrypted_content"}
	}
	if s.official {
		typed.PromptCacheKey = fmt.Sprintf("flow-%.12x", sha256.Sum256([]byte(request.System)))
	}
	fields := map[string]any{"input": s.responsesInput(request)}
	if s.Temperature != nil {
		fields["temperature"] = *s.Temperature
	}
	stream, err := s.openAIClient(fields).CreateResponseStream(ctx, typed)
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()
	answer := responsesAnswer{request: request}
	if err := each(stream.RecvRaw, answer.add); err != nil {
		return Reply{}, err
	}
	return answer.reply()
}

func (s *service) responsesInput(request Request) []any {
	input := []any{}
	for _, message := range request.Messages {
		parts := []itemPart{{Type: "input_text", Text: message.content()}}
		for _, image := range message.Images {
			parts = append(parts, itemPart{Type: "input_image", ImageURL: image.dataURL()})
		}
		var own []json.RawMessage
		switch {
		case message.Role == ToolResult && len(parts) == 1:
			input = append(input, item{Type: "function_call_output", CallID: message.CallID, Output: message.content()})
		case message.Role == ToolResult:
			input = append(input, item{Type: "function_call_output", CallID: message.CallID, Output: parts})
		case message.Role != Assistant:
			input = append(input, item{Type: "message", Role: User, Content: parts})
		case s.owns(message) && json.Unmarshal(message.Raw, &own) == nil:
			for _, raw := range own {
				input = append(input, raw)
			}
		default:
			if strings.TrimSpace(message.Text) != "" {
				input = append(input, item{Type: "message", Role: Assistant, Content: []itemPart{{Type: "output_text", Text: message.Text}}})
			}
			for _, call := range message.Calls {
				input = append(input, item{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: verbatim(call.arguments())})
			}
		}
	}
	return input
}

type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    verbatim        `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Response *response       `json:"response"`
	// A server that ignores "stream" sends the response itself.
	response
}

type response struct {
	Status     string            `json:"status"`
	Error      json.RawMessage   `json:"error"`
	Output     []json.RawMessage `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage *struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached     int `json:"cached_tokens"`
			CacheWrite int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type responsesAnswer struct {
	request Request
	items   []json.RawMessage
	final   response
}

func (a *responsesAnswer) add(event responsesEvent) error {
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		emit(a.request.OnText, string(event.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		emit(a.request.OnThinking, string(event.Delta))
	case "response.output_item.done":
		a.items = append(a.items, event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		if event.Response != nil {
			a.final = *event.Response
		}
		if a.final.Status != "incomplete" {
			a.final.Status = strings.TrimPrefix(event.Type, "response.")
		}
	case "":
		a.final = event.response
	}
	return nil
}

func (a *responsesAnswer) reply() (Reply, error) {
	reply := Reply{FinishReason: a.final.Status}
	if u := a.final.Usage; u != nil {
		reply.Usage = &evidence.Usage{
			InputTokens: u.Input, OutputTokens: u.Output, ReasoningTokens: u.OutputDetails.Reasoning,
			CacheReadTokens: u.InputDetails.Cached, CacheWriteTokens: u.InputDetails.CacheWrite,
		}
	}
	switch status := a.final.Status; {
	case status == "failed":
		return reply, failure(http.StatusOK, nil, a.final.Error)
	case status == "incomplete" && a.final.Incomplete.Reason == "content_filter":
		return reply, errFiltered
	case status == "incomplete":
		return reply, ErrTruncated
	case status != "completed":
		return reply, errCut
	}
	if len(a.items) == 0 {
		a.items = a.final.Output
	}
	message, intact := Message{Role: Assistant}, len(a.items) > 0
	var ids []string
	for _, raw := range a.items {
		var done item
		if err := json.Unmarshal(raw, &done); err != nil {
			return reply, unavailable("the reply holds an item of an unknown form: %v", err)
		}
		switch done.Type {
		case "function_call":
			call := Call{ID: done.CallID, Name: done.Name, Arguments: string(done.Arguments)}
			message.Calls, ids = append(message.Calls, call), append(ids, call.ID)
			intact = intact && call.arguments() == strings.TrimSpace(call.Arguments)
		case "message":
			for _, part := range done.Content {
				message.Text += part.Text + part.Refusal
			}
		}
	}
	tidy(message.Calls, a.request.Messages)
	for i, id := range ids {
		intact = intact && message.Calls[i].ID == id
	}
	// A turn that needed fixing is rebuilt each time, like another model's.
	var err error
	if intact {
		message.Raw, err = json.Marshal(a.items)
	}
	reply.Message = message
	return reply, err
}
