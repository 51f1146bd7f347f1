package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/wire"
)

// messagesMaxTokens stands in for a limit, which this API requires.
const messagesMaxTokens = 32_000

type ephemeral struct {
	Type string `json:"type"`
}

// A block is a part of a message that flow writes.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *imageSource    `json:"source,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     *ephemeral      `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type string `json:"type"`
	Image
}

type messagesTurn struct {
	Role Role `json:"role"`
	// Content is []block, or the service's own JSON.
	Content any `json:"content"`
}

// messages calls Anthropic's API. It is spoken directly, since its SDK would add to every start of the program.
func (s *service) messages(ctx context.Context, request Request) (Reply, error) {
	fields := map[string]any{"model": s.Model, "stream": true, "max_tokens": cmp.Or(request.MaxTokens, messagesMaxTokens), "messages": s.messagesTurns(request)}
	if request.System != "" {
		fields["system"] = []block{{Type: "text", Text: request.System, Cache: &ephemeral{"ephemeral"}}}
	}
	var tools []map[string]any
	for _, tool := range request.Tools {
		tools = append(tools, map[string]any{"name": tool.Name, "description": tool.Description, "input_schema": tool.schema()})
		fields["tools"] = tools
	}
	if s.Effort != "" {
		fields["output_config"] = map[string]string{"effort": s.Effort}
	}
	header := http.Header{"Content-Type": {"application/json"}, "Anthropic-Version": {"2023-06-01"}}
	if s.APIKey != "" {
		header.Set("X-Api-Key", s.APIKey)
	}
	stream, err := s.post(ctx, strings.TrimSuffix(s.BaseURL, "/v1")+"/v1/messages", header, fields)
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()
	return s.assemble(request, stream.next, finishMessages)
}

var notInID = lazy.Regexp(`[^\w-]`)

func (s *service) messagesTurns(request Request) []messagesTurn {
	var turns []messagesTurn
	var user [][]block
	for i, message := range request.Messages {
		if message.Role == Assistant && s.owns(message) {
			turns = append(turns, messagesTurn{Assistant, message.Raw})
		} else if message.Role == Assistant {
			turns = append(turns, messagesTurn{Assistant, blocksOf(message)})
		} else if last := len(user) - 1; i > 0 && request.Messages[i-1].Role != Assistant {
			user[last] = append(user[last], blocksOf(message)...)
			turns[len(turns)-1].Content = user[last]
		} else {
			user = append(user, blocksOf(message))
			turns = append(turns, messagesTurn{User, user[len(user)-1]})
		}
	}
	for i, blocks := range user {
		// Results must come before anything else in their turn.
		slices.SortStableFunc(blocks, func(a, b block) int { return min(len(b.ToolUseID), 1) - min(len(a.ToolUseID), 1) })
		// The newest turn writes the cache, and the one before reads it however many blocks lie between.
		if i >= len(user)-2 {
			blocks[len(blocks)-1].Cache = &ephemeral{"ephemeral"}
		}
	}
	return turns
}

func blocksOf(message Message) []block {
	var blocks []block
	if strings.TrimSpace(message.Text) != "" || len(message.Calls) == 0 {
		blocks = append(blocks, block{Type: "text", Text: message.content()})
	}
	for _, image := range message.Images {
		blocks = append(blocks, block{Type: "image", Source: &imageSource{"base64", image}})
	}
	for _, call := range message.Calls {
		blocks = append(blocks, block{Type: "tool_use", ID: notInID().ReplaceAllString(call.ID, "_"), Name: cmp.Or(call.Name, "unnamed"), Input: json.RawMessage(call.arguments())})
	}
	if message.Role == ToolResult {
		return []block{{Type: "tool_result", ToolUseID: notInID().ReplaceAllString(message.CallID, "_"), Content: blocks, IsError: message.Failed}}
	}
	return blocks
}

func finishMessages(_ Request, answer *wire.Assembler, reply Reply) (json.RawMessage, error) {
	switch {
	case !answer.Finished || answer.Gapped || answer.Stop == "":
		return nil, errCut
	case answer.Stop == "max_tokens":
		return nil, ErrTruncated
	case answer.Stop == "model_context_window_exceeded":
		return nil, ErrContextOverflow
	case answer.Stop == "refusal":
		return nil, &serviceError{message: "the model refused to answer"}
	}
	kept, calls := jsonv.Arr(), reply.Message.Calls
	for _, block := range answer.Parts() {
		if kind := block.Get("type").Text; kind == "text" && strings.TrimSpace(block.Get("text").Text) == "" {
			continue // The service refuses its own empty blocks.
		} else if kind == "tool_use" {
			block.Set("input", jsonv.From([]byte(calls[0].arguments())))
			block.Set("id", jsonv.Str(notInID().ReplaceAllString(calls[0].ID, "_")))
			calls = calls[1:]
		}
		kept.Items = append(kept.Items, block)
	}
	if kept.Items == nil {
		return nil, nil
	}
	return kept.Dumps(), nil
}
