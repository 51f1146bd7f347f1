package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
)

type chatChunk struct {
	Choices []struct {
		Delta chatDelta `json:"delta"`
		// Message is set by a server that ignores "stream".
		Message      *chatDelta `json:"message"`
		FinishReason string     `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt        int `json:"prompt_tokens"`
		Completion    int `json:"completion_tokens"`
		PromptDetails struct {
			Cached     int `json:"cached_tokens"`
			CacheWrite int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		CompletionDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
		Cost json.RawMessage `json:"cost"`
	} `json:"usage"`
}

type chatDelta struct {
	Content          prose             `json:"content"`
	Refusal          string            `json:"refusal"`
	Reasoning        prose             `json:"reasoning"`
	ReasoningContent *string           `json:"reasoning_content"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ExtraContent     json.RawMessage   `json:"extra_content"`
	Calls            []callPiece       `json:"tool_calls"`
}

type callPiece struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string   `json:"name"`
		Arguments verbatim `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// prose is text that may come as a string or as a list of parts.
type prose string

func (p *prose) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(p))
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*p += prose(part.Text)
	}
	return err
}

// verbatim is JSON text that may come inside a string or as itself.
type verbatim string

func (v *verbatim) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(v)) != nil {
		*v = verbatim(data)
	}
	return nil
}

// A chatAnswer puts a reply together from its chunks.
type chatAnswer struct {
	request        Request
	text, thinking strings.Builder
	thought        bool
	details        []json.RawMessage
	extra          json.RawMessage
	calls          []*partialCall
	finish         string
	usage          *evidence.Usage
}

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

func (a *chatAnswer) add(chunk chatChunk) error {
	if u := chunk.Usage; u != nil && u.Prompt+u.Completion > 0 {
		a.usage = &evidence.Usage{
			InputTokens: u.Prompt, OutputTokens: u.Completion, ReasoningTokens: u.CompletionDetails.Reasoning,
			CacheReadTokens: u.PromptDetails.Cached, CacheWriteTokens: u.PromptDetails.CacheWrite,
		}
		if cost := 0.0; present(u.Cost) && json.Unmarshal(u.Cost, &cost) == nil && cost >= 0 {
			a.usage.CostUSD = &cost
		}
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	a.finish = cmp.Or(choice.FinishReason, a.finish)
	delta := choice.Delta
	if choice.Message != nil && a.text.Len() == 0 && len(a.calls) == 0 {
		delta = *choice.Message
	}
	a.text.WriteString(string(delta.Content) + delta.Refusal)
	emit(a.request.OnText, string(delta.Content)+delta.Refusal)
	thinking := string(delta.Reasoning)
	if delta.ReasoningContent != nil {
		a.thought, thinking = true, cmp.Or(*delta.ReasoningContent, thinking)
		a.thinking.WriteString(*delta.ReasoningContent)
	}
	emit(a.request.OnThinking, thinking)
	a.addDetails(delta.ReasoningDetails)
	if present(delta.ExtraContent) {
		a.extra = delta.ExtraContent
	}
	for _, piece := range delta.Calls {
		call := a.callFor(piece)
		call.name = cmp.Or(call.name, piece.Function.Name)
		call.arguments = append(call.arguments, piece.Function.Arguments...)
		if present(piece.ExtraContent) {
			call.extra = piece.ExtraContent
		}
	}
	return nil
}

// addDetails keeps OpenRouter's reasoning in order. A signature covers a whole text, so the pieces of one are joined.
func (a *chatAnswer) addDetails(pieces []json.RawMessage) {
	for _, piece := range pieces {
		var last, next map[string]any
		n := len(a.details) - 1
		joins := n >= 0 && json.Unmarshal(a.details[n], &last) == nil && json.Unmarshal(piece, &next) == nil &&
			last["type"] == "reasoning.text" && next["type"] == "reasoning.text"
		before, _ := last["index"].(float64)
		after, _ := next["index"].(float64)
		if signature, _ := last["signature"].(string); !joins || before != after || signature != "" {
			a.details = append(a.details, piece)
			continue
		}
		head, _ := last["text"].(string)
		tail, _ := next["text"].(string)
		for key, value := range next {
			if value != nil {
				last[key] = value
			}
		}
		last["text"] = head + tail
		a.details[n], _ = json.Marshal(last)
	}
}

// callFor finds the call that a piece continues, or starts one. Servers repeat and omit both IDs and indexes.
func (a *chatAnswer) callFor(piece callPiece) *partialCall {
	var found *partialCall
	for _, call := range slices.Backward(a.calls) {
		sameIndex := piece.Index == nil || call.index != nil && *call.index == *piece.Index
		if piece.ID == "" && sameIndex || piece.ID != "" && call.id == piece.ID && (sameIndex || found == nil) {
			if found = call; sameIndex {
				break
			}
		}
	}
	// Some servers repeat the ID and name on every piece, even on an empty last one.
	repeat := found != nil && piece.ID != "" && piece.Function.Name == found.name && piece.Function.Arguments == "" &&
		(piece.Index == nil || found.index == nil || *piece.Index == *found.index)
	another := found != nil && piece.Function.Name != "" && found.name != "" && !repeat && (json.Valid(found.arguments) || piece.Function.Name != found.name)
	if found == nil || another {
		found = &partialCall{index: piece.Index, id: piece.ID}
		a.calls = append(a.calls, found)
	}
	return found
}

func (a *chatAnswer) reply() (Reply, error) {
	reply := Reply{FinishReason: a.finish, Usage: a.usage}
	message := Message{Role: Assistant, Text: a.text.String()}
	for _, call := range a.calls {
		message.Calls = append(message.Calls, Call{ID: call.id, Name: call.name, Arguments: string(call.arguments)})
	}
	tidy(message.Calls, a.request.Messages)
	// vLLM reports tool_calls for a call that the limit cut short.
	atLimit := a.usage != nil && a.request.MaxTokens > 0 && a.usage.OutputTokens >= a.request.MaxTokens
	cutCall := len(a.calls) > 0 && atLimit && !json.Valid([]byte(message.Calls[len(a.calls)-1].Arguments))
	switch finish := strings.ToLower(a.finish); {
	case finish == "":
		return reply, errCut
	case finish == "error", finish == "abort", finish == "insufficient_system_resource":
		return reply, unavailable("the service gave up in the middle of the reply")
	case finish == "content_filter":
		return reply, errFiltered
	case finish == "length", finish == "max_tokens", cutCall:
		return reply, ErrTruncated
	}
	turn := plainTurn(message)
	turn.ReasoningDetails, turn.ExtraContent = a.details, a.extra
	if a.thought {
		turn.ReasoningContent = new(a.thinking.String())
	}
	for i, call := range a.calls {
		turn.Calls[i].ExtraContent = call.extra
	}
	var err error
	message.Raw, err = json.Marshal(turn)
	reply.Message = message
	return reply, err
}
