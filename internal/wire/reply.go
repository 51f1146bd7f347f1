package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/jsonv"
)

// A Reply is what a model answered.
type Reply struct {
	ID, Text, Thinking string
	Calls              []Call
	// Usage is nil if none was reported.
	Usage *evidence.Usage
	// Truncated has [WriteReply] end as a token limit does, and Cut as a lost connection does.
	Truncated, Cut bool
	// OmitEmpty has it write no message at all for a reply with no text and no call.
	OmitEmpty bool
	// Finished means that the model ended its answer, and Closed that the body has nothing more to say.
	Finished, Closed bool
}

// ParseReply reads a response's body, streamed or not, as far as it has arrived.
func ParseReply(api API, body []byte) Reply {
	var a assembler
	read := map[API]func(jsonv.Value){Chat: a.chat, Responses: a.responses, Messages: a.messages}[api]
	failed := false
	use := func(document jsonv.Value) {
		failed = failed || !document.Get("error").Absent() || document.Get("type").Text == "error"
		read(document)
	}
	if whole, err := jsonv.ParsePython(string(body)); err == nil {
		use(whole)
		a.Closed = true
	} else {
		a.events(string(body), use)
	}
	a.Text, a.Finished = string(a.text), a.Finished && !failed
	for _, partial := range a.partials {
		a.Calls = append(a.Calls, Call{partial.id, partial.name, cmp.Or(string(partial.arguments), partial.initial)})
	}
	return a.Reply
}

type assembler struct {
	Reply
	text     []byte
	partials []*partialCall
}

type partialCall struct {
	index, id, name string
	// initial stands for the arguments if no piece of them follows.
	initial   string
	arguments []byte
}

func (a *assembler) events(stream string, use func(jsonv.Value)) {
	data := ""
	for line := range strings.Lines(stream) {
		piece, isData := strings.CutPrefix(line, "data:")
		if data += piece; !isData {
			data = ""
		} else if strings.TrimSpace(data) == "[DONE]" {
			a.Closed = true
		} else if document, err := jsonv.ParsePython(data); err == nil {
			use(document)
			data = ""
		}
	}
}

// usage takes the counts that an event gives. Anthropic's input count leaves out cached tokens.
func (a *assembler) usage(used jsonv.Value) {
	if used.Kind != jsonv.Object {
		return
	}
	sum := func(keys ...string) (total int) {
		for _, key := range keys {
			total += int(used.Get(key).Num())
		}
		return total
	}
	known := cmp.Or(a.Usage, &evidence.Usage{})
	input := max(sum("prompt_tokens"), sum("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"))
	known.InputTokens = max(known.InputTokens, input)
	known.OutputTokens = max(known.OutputTokens, sum("completion_tokens"), sum("output_tokens"))
	a.Usage = known
	if cost, given := used.Get("cost").Finite(); given {
		known.CostUSD = &cost
	}
}

func (a *assembler) take(item jsonv.Value) {
	for _, message := range readItem(item, "") {
		a.text, a.Calls = append(a.text, message.Text...), append(a.Calls, message.Calls...)
	}
}

func (a *assembler) chat(chunk jsonv.Value) {
	a.usage(chunk.Get("usage"))
	for _, choice := range chunk.Get("choices").Elements() {
		if choice.Get("index").Num() != 0 {
			continue
		}
		delta := choice.Get("delta")
		if whole := choice.Get("message"); delta.Absent() && whole.Kind == jsonv.Object {
			whole.Set("role", jsonv.Str("assistant"))
			a.take(whole)
			a.Finished = true
		}
		a.Finished = a.Finished || choice.Get("finish_reason").Text != ""
		a.text = append(a.text, readContent(delta.Get("content"), "").Text+delta.Get("refusal").Text...)
		for _, piece := range delta.Get("tool_calls").Elements() {
			function := piece.Get("function")
			partial := a.continued(piece.Get("index").Text, piece.Get("id").Text, function.Get("name").Text)
			partial.arguments = append(partial.arguments, written(function.Get("arguments"))...)
		}
	}
}

// continued finds the call that a piece belongs to, or starts one. Services repeat and omit both ids and indexes.
func (a *assembler) continued(index, id, name string) *partialCall {
	for _, partial := range slices.Backward(a.partials) {
		if id != "" && partial.id == id || id == "" && (index == "" || partial.index == index) {
			if name != "" && (id == "" || partial.index != index) && json.Valid(partial.arguments) {
				break
			}
			partial.name = cmp.Or(partial.name, name)
			return partial
		}
	}
	a.partials = append(a.partials, &partialCall{index: index, id: id, name: name})
	return a.partials[len(a.partials)-1]
}

func (a *assembler) responses(event jsonv.Value) {
	response := event
	switch event.Get("type").Text {
	case "response.output_item.done":
		a.take(event.Get("item"))
		return
	case "response.completed", "response.incomplete":
		response = event.Get("response")
	default:
		if status := event.Get("status").Text; event.Get("output").Kind != jsonv.Array || status != "" && status != "completed" && status != "incomplete" {
			return
		}
	}
	if output := response.Get("output").Elements(); len(output) > 0 {
		a.text, a.Calls = nil, nil
		for _, item := range output {
			a.take(item)
		}
	}
	a.usage(response.Get("usage"))
	a.ID, a.Finished, a.Closed = response.Get("id").Text, true, true
}

func (a *assembler) messages(event jsonv.Value) {
	index, block, delta := event.Get("index").Text, event.Get("content_block"), event.Get("delta")
	a.usage(event.Get("usage"))
	a.usage(event.Get("message").Get("usage"))
	a.text = append(a.text, block.Get("text").Text+delta.Get("text").Text...)
	switch kind := event.Get("type").Text; {
	case event.Get("role").Text == "assistant":
		a.take(event)
		a.Finished = true
	case kind == "message_stop":
		a.Finished, a.Closed = true, true
	case block.Get("type").Text == "tool_use":
		a.partials = append(a.partials, &partialCall{index: index, id: block.Get("id").Text, name: block.Get("name").Text, initial: written(block.Get("input"))})
	case kind == "content_block_delta":
		for _, partial := range a.partials {
			if partial.index == index {
				partial.arguments = append(partial.arguments, delta.Get("partial_json").Text...)
			}
		}
	}
}
