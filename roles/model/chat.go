package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/flow/flow/internal/wire"
)

// A chatTurn is an assistant's message with the fields that go-openai drops and services want back.
type chatTurn struct {
	Role             string          `json:"role"`
	Content          *string         `json:"content"`
	Calls            []chatCall      `json:"tool_calls,omitempty"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

type chatCall struct {
	openai.ToolCall
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// foreignSignature is what Gemini accepts on a call that another model made.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// chat calls the Chat Completions API.
func (s *service) chat(ctx context.Context, request Request) (Reply, error) {
	typed := openai.ChatCompletionRequest{Model: s.Model, ReasoningEffort: s.Effort, StreamOptions: &openai.StreamOptions{IncludeUsage: true}}
	for _, tool := range request.Tools {
		typed.Tools = append(typed.Tools, openai.Tool{
			Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.schema()},
		})
	}
	if s.completionTokens() {
		typed.MaxCompletionTokens = request.MaxTokens
	} else {
		typed.MaxTokens = request.MaxTokens //nolint:staticcheck // Ollama and other compatible servers read only this field.
	}
	fields := map[string]any{"messages": s.chatMessages(request)}
	if s.provider == "openrouter" && strings.HasPrefix(s.Model, "anthropic/") {
		fields["cache_control"] = ephemeral{"ephemeral"}
	}
	if !s.official {
		// go-openai's rules go by the name alone, and behind another address a name may mean anything.
		typed.Model, fields["model"] = "", s.Model
	}
	stream, err := s.openAIClient(fields).CreateChatCompletionStream(ctx, typed)
	if errors.Is(err, openai.ErrReasoningToolsRequireResponses) {
		return Reply{}, fmt.Errorf("%w; set `api: responses`", err)
	} else if err != nil {
		return Reply{}, err
	}
	defer stream.Close()
	return s.assemble(request, stream.RecvRaw, finishChat)
}

func finishChat(request Request, answer *wire.Assembler, reply Reply) (json.RawMessage, error) {
	// vLLM reports tool_calls for a call that the limit cut short.
	calls := reply.Message.Calls
	atLimit := reply.Usage != nil && request.MaxTokens > 0 && reply.Usage.OutputTokens >= request.MaxTokens
	cutCall := len(calls) > 0 && atLimit && !json.Valid([]byte(calls[len(calls)-1].Arguments))
	switch finish := strings.ToLower(answer.Stop); {
	case finish == "":
		return nil, errCut
	case finish == "error", finish == "abort", finish == "insufficient_system_resource":
		return nil, unavailable("the service gave up in the middle of the reply")
	case finish == "content_filter":
		return nil, errFiltered
	case finish == "length", finish == "max_tokens", cutCall:
		return nil, ErrTruncated
	}
	turn := plainTurn(reply.Message)
	for i, call := range answer.Parts() {
		if extra := call.Get("extra_content"); !extra.Absent() {
			turn.Calls[i].ExtraContent = extra.Dumps()
		}
	}
	if err := json.Unmarshal(answer.Extras().Dumps(), &turn); err != nil {
		return nil, err
	}
	return json.Marshal(turn)
}

// completionTokens reports whether the limit goes in max_completion_tokens.
// OpenAI's reasoning models refuse the older key, and Ollama ignores the newer.
func (s *service) completionTokens() bool {
	return s.official || s.provider == "azure" || s.provider == "openai" && reasoningName().MatchString(s.Model)
}

func (s *service) chatMessages(request Request) []any {
	var messages []any
	if request.System != "" {
		messages = append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: request.System})
	}
	// A tool's result cannot hold a picture, so pictures follow the results as the user's.
	var pictures []Image
	for i, message := range request.Messages {
		switch message.Role {
		case Assistant:
			if s.owns(message) {
				messages = append(messages, message.Raw)
			} else {
				messages = append(messages, s.foreignTurn(message))
			}
		case ToolResult:
			messages = append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: message.CallID, Content: message.content()})
			pictures = append(pictures, message.Images...)
			if last := i+1 == len(request.Messages) || request.Messages[i+1].Role != ToolResult; last && len(pictures) > 0 {
				messages, pictures = append(messages, chatUser(Message{Text: "The images from those results:", Images: pictures})), nil
			}
		default:
			messages = append(messages, chatUser(message))
		}
	}
	return messages
}

func chatUser(message Message) openai.ChatCompletionMessage {
	if len(message.Images) == 0 {
		return openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: message.content()}
	}
	parts := []openai.ChatMessagePart{{Type: openai.ChatMessagePartTypeText, Text: message.content()}}
	for _, image := range message.Images {
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image.dataURL()}})
	}
	return openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, MultiContent: parts}
}

func plainTurn(message Message) chatTurn {
	turn := chatTurn{Role: openai.ChatMessageRoleAssistant}
	if strings.TrimSpace(message.Text) != "" || len(message.Calls) == 0 {
		turn.Content = new(message.content())
	}
	for _, call := range message.Calls {
		turn.Calls = append(turn.Calls, chatCall{ToolCall: openai.ToolCall{
			ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: cmp.Or(call.Name, "unnamed"), Arguments: call.arguments()},
		}})
	}
	return turn
}

// foreignTurn rebuilds a turn, with stand-ins for what this model demands of its own turns.
func (s *service) foreignTurn(message Message) chatTurn {
	turn, name := plainTurn(message), strings.ToLower(s.Model)
	if len(turn.Calls) > 0 && (s.provider == "gemini" || s.provider == "openai" && strings.Contains(name, "gemini")) {
		turn.Calls[0].ExtraContent = json.RawMessage(foreignSignature)
	}
	if s.provider == "deepseek" || strings.Contains(name, "deepseek") || strings.Contains(name, "kimi") {
		turn.ReasoningContent = new("")
	}
	return turn
}
