package model

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/wire"
)

// An item is a part of a conversation in the Responses API.
type item struct {
	Type      string     `json:"type"`
	Role      Role       `json:"role,omitempty"`
	Content   []itemPart `json:"content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	// Output is a string or []itemPart.
	Output any `json:"output,omitempty"`
}

type itemPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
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
	stream, err := s.openAIClient(fields).CreateResponseStream(ctx, typed)
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()
	return s.assemble(request, stream.RecvRaw, finishResponses)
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
				input = append(input, item{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.arguments()})
			}
		}
	}
	return input
}

func finishResponses(_ Request, answer *wire.Assembler, reply Reply) (json.RawMessage, error) {
	switch {
	case answer.Stop == "failed":
		return nil, failure(http.StatusOK, nil, answer.Response.Get("error").Dumps())
	case answer.Stop == "incomplete" && answer.Response.At("/incomplete_details/reason").Text == "content_filter":
		return nil, errFiltered
	case answer.Stop == "incomplete":
		return nil, ErrTruncated
	case answer.Stop != "completed":
		return nil, errCut
	}
	items := answer.Parts()
	if slices.ContainsFunc(items, func(item jsonv.Value) bool { return len(item.Items) == 0 }) {
		return nil, unavailable("the reply holds an item of an unknown form")
	}
	intact := slices.EqualFunc(answer.Reply().Calls, reply.Message.Calls, func(sent wire.Call, kept Call) bool {
		return sent.ID == kept.ID && strings.TrimSpace(sent.Arguments) == kept.arguments()
	})
	if !intact || len(items) == 0 {
		// A turn that needed fixing is rebuilt each time, like another model's.
		return nil, nil
	}
	return jsonv.Arr(items...).Dumps(), nil
}
