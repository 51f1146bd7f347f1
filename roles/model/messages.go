package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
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
	if s.Temperature != nil {
		fields["temperature"] = *s.Temperature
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
	answer := messagesAnswer{request: request}
	if err := each(stream.next, answer.add); err != nil {
		return Reply{}, err
	}
	return answer.reply()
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

type messagesUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

type messagesEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage messagesUsage `json:"usage"`
	} `json:"message"`
	Block map[string]json.RawMessage `json:"content_block"`
	Delta struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	} `json:"delta"`
	Usage messagesUsage `json:"usage"`
}

// A messagesAnswer puts a reply together, keeping every field of its blocks.
type messagesAnswer struct {
	request Request
	blocks  []*partialBlock
	usage   messagesUsage
	stop    string
	done    bool
}

type partialBlock struct {
	fields map[string]json.RawMessage
	// pieces holds what deltas have added to a field.
	pieces map[string][]byte
}

func (b *partialBlock) text(field string) string {
	var start string
	_ = json.Unmarshal(b.fields[field], &start) // An absent field starts empty.
	return start + string(b.pieces[field])
}

func (a *messagesAnswer) add(event messagesEvent) error {
	switch delta := event.Delta; event.Type {
	case "message_start":
		a.usage = event.Message.Usage
	case "content_block_start":
		if event.Block == nil {
			return errCut
		}
		a.blocks = append(a.blocks, &partialBlock{event.Block, map[string][]byte{}})
	case "content_block_delta":
		if event.Index < 0 || event.Index >= len(a.blocks) {
			return errCut
		}
		pieces := a.blocks[event.Index].pieces
		for field, piece := range map[string]string{"text": delta.Text, "thinking": delta.Thinking, "signature": delta.Signature, "input": delta.PartialJSON} {
			if piece != "" {
				pieces[field] = append(pieces[field], piece...)
			}
		}
		emit(a.request.OnText, delta.Text)
		emit(a.request.OnThinking, delta.Thinking)
	case "message_delta":
		now, was := event.Usage, a.usage
		a.usage = messagesUsage{max(now.Input, was.Input), max(now.Output, was.Output), max(now.CacheRead, was.CacheRead), max(now.CacheWrite, was.CacheWrite)}
		a.stop = cmp.Or(delta.StopReason, a.stop)
	case "message_stop":
		a.done = true
	}
	return nil
}

func (a *messagesAnswer) reply() (Reply, error) {
	reply := Reply{FinishReason: a.stop}
	if u := a.usage; u != (messagesUsage{}) {
		// Unlike OpenAI's, this count of input leaves out the cached tokens.
		reply.Usage = &evidence.Usage{InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite}
	}
	switch {
	case !a.done || a.stop == "":
		return reply, errCut
	case a.stop == "max_tokens":
		return reply, ErrTruncated
	case a.stop == "model_context_window_exceeded":
		return reply, ErrContextOverflow
	case a.stop == "refusal":
		return reply, &serviceError{message: "the model refused to answer"}
	}
	message := Message{Role: Assistant}
	var kept, uses []map[string]json.RawMessage
	for _, b := range a.blocks {
		switch b.text("type") {
		case "text":
			if message.Text += b.text("text"); strings.TrimSpace(b.text("text")) == "" {
				continue // The service refuses its own empty blocks.
			}
		case "tool_use":
			message.Calls = append(message.Calls, Call{ID: b.text("id"), Name: b.text("name"), Arguments: cmp.Or(string(b.pieces["input"]), string(b.fields["input"]))})
			uses = append(uses, b.fields)
		}
		for field := range b.pieces {
			b.fields[field], _ = json.Marshal(b.text(field))
		}
		kept = append(kept, b.fields)
	}
	tidy(message.Calls, a.request.Messages)
	for i, call := range message.Calls {
		uses[i]["input"] = json.RawMessage(call.arguments())
		uses[i]["id"], _ = json.Marshal(notInID().ReplaceAllString(call.ID, "_"))
	}
	var err error
	if len(kept) > 0 {
		message.Raw, err = json.Marshal(kept)
	}
	reply.Message = message
	return reply, err
}
