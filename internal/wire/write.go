package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/flow/flow/evidence"
)

type object = map[string]any

// An answer is a reply in both of its forms: one document, and a stream whose last events say that it is complete.
type answer struct {
	whole           object
	events, closing []object
}

// WriteReply answers a request in its own protocol, as a stream if it asked for one.
func WriteReply(w http.ResponseWriter, request Request, reply Reply) {
	reply.Usage = cmp.Or(reply.Usage, &evidence.Usage{})
	protocols := map[API]func(Request, Reply) answer{Chat: chatReply, Responses: responsesReply, Messages: messagesReply}
	a := protocols[request.API](request, reply)
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(a.whole)
		return
	} else if !reply.Cut {
		a.events = append(a.events, a.closing...)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for i, event := range a.events {
		if request.API == Responses {
			event["sequence_number"] = i
		}
		if request.API != Chat {
			fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	if request.API == Chat && !reply.Cut {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

// WriteError answers in a form that the clients of all three protocols read, and do not retry.
func WriteError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "invalid_request_error", "code": code, "message": message}})
}

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

// halves sets a field of an event to each half of a text in turn, so that a client has to join pieces.
func halves(event object, field, text string) (events []object) {
	runes := []rune(text)
	for half := range slices.Chunk(runes, max(1, (len(runes)+1)/2)) {
		events = append(events, with(event, object{field: string(half)}))
	}
	return events
}

// stopReason picks a protocol's word for how a reply ended.
func (r Reply) stopReason(said, called, truncated string) string {
	if r.Truncated {
		return truncated
	} else if len(r.Calls) > 0 {
		return called
	}
	return said
}

// openAIUsage takes the protocol's words for input and output.
func openAIUsage(used *evidence.Usage, input, output string) object {
	return object{
		input + "_tokens": used.InputTokens, output + "_tokens": used.OutputTokens, "total_tokens": used.InputTokens + used.OutputTokens,
		input + "_tokens_details":  object{"cached_tokens": used.CacheReadTokens, "cache_write_tokens": used.CacheWriteTokens},
		output + "_tokens_details": object{"reasoning_tokens": used.ReasoningTokens},
	}
}

func chatReply(request Request, reply Reply) (a answer) {
	head := object{"id": reply.ID, "object": "chat.completion.chunk", "created": 1, "model": request.Model}
	message, finish := object{"role": "assistant", "content": reply.Text}, reply.stopReason("stop", "tool_calls", "length")
	opening := with(message, object{"content": ""})
	if reply.Text == "" && len(reply.Calls) > 0 {
		message["content"], opening["content"] = nil, nil
	}
	deltas := slices.Concat([]object{opening}, halves(object{}, "reasoning_content", reply.Thinking), halves(object{}, "content", reply.Text))
	var calls []object
	for i, call := range reply.Calls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
		message["tool_calls"] = calls
		empty := with(calls[i], object{"index": i, "function": object{"name": call.Name, "arguments": ""}})
		deltas = append(deltas, object{"tool_calls": []object{empty}})
		for _, piece := range halves(object{}, "arguments", call.Arguments) {
			deltas = append(deltas, object{"tool_calls": []object{{"index": i, "function": piece}}})
		}
	}
	for _, delta := range deltas {
		a.events = append(a.events, with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}}))
	}
	usage := openAIUsage(reply.Usage, "prompt", "completion")
	if cost := reply.Usage.CostUSD; cost != nil {
		usage["cost"] = *cost
	}
	a.closing = []object{with(head, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}})}
	if request.WithUsage {
		a.closing = append(a.closing, with(head, object{"choices": []object{}, "usage": usage}))
	}
	choices := []object{{"index": 0, "message": message, "finish_reason": finish}}
	a.whole = with(head, object{"object": "chat.completion", "usage": usage, "choices": choices})
	return a
}

func responsesReply(request Request, reply Reply) (a answer) {
	head := object{
		"id": reply.ID, "object": "response", "created_at": 1, "model": request.Model, "status": "in_progress", "error": nil,
		"output": []object{}, "parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{},
	}
	output := []object{}
	a.events = []object{{"type": "response.created", "response": head}}
	add := func(item, empty object, pieces ...[]object) {
		item["id"], item["status"], empty["status"] = fmt.Sprintf("%s_%d", reply.ID, len(output)), "completed", "in_progress"
		a.events = append(a.events, object{"type": "response.output_item.added", "output_index": len(output), "item": with(item, empty)})
		for _, piece := range slices.Concat(pieces...) {
			a.events = append(a.events, with(piece, object{"item_id": item["id"], "output_index": len(output)}))
		}
		a.events = append(a.events, object{"type": "response.output_item.done", "output_index": len(output), "item": item})
		output = append(output, item)
	}
	if reply.Thinking != "" {
		summary := []object{{"type": "summary_text", "text": reply.Thinking}}
		add(object{"type": "reasoning", "encrypted_content": "sealed_" + reply.ID, "summary": summary}, object{"summary": []object{}},
			halves(object{"type": "response.reasoning_summary_text.delta", "summary_index": 0}, "delta", reply.Thinking))
	}
	if reply.Text != "" || len(reply.Calls) == 0 && !reply.OmitEmpty {
		part := object{"type": "output_text", "text": reply.Text, "annotations": []object{}}
		add(object{"type": "message", "role": "assistant", "content": []object{part}}, object{"content": []object{}},
			[]object{{"type": "response.content_part.added", "content_index": 0, "part": with(part, object{"text": ""})}},
			halves(object{"type": "response.output_text.delta", "content_index": 0, "logprobs": []object{}}, "delta", reply.Text),
			[]object{{"type": "response.output_text.done", "content_index": 0, "text": reply.Text, "logprobs": []object{}}},
			[]object{{"type": "response.content_part.done", "content_index": 0, "part": part}})
	}
	for _, call := range reply.Calls {
		kind, field := "function_call", "arguments"
		if tool := request.Offers(call.Name); tool != nil && tool.Type == "custom" {
			kind, field = "custom_tool_call", "input"
		}
		add(object{"type": kind, "call_id": call.ID, "name": call.Name, field: call.Arguments}, object{field: ""},
			halves(object{"type": "response." + kind + "_" + field + ".delta"}, "delta", call.Arguments),
			[]object{{"type": "response." + kind + "_" + field + ".done", "name": call.Name, field: call.Arguments}})
	}
	status := reply.stopReason("completed", "completed", "incomplete")
	a.whole = with(head, object{"status": status, "output": output, "usage": openAIUsage(reply.Usage, "input", "output")})
	if reply.Truncated {
		a.whole["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	a.closing = []object{{"type": "response." + status, "response": a.whole}}
	return a
}

func messagesReply(request Request, reply Reply) (a answer) {
	used := reply.Usage
	head := object{
		"id": reply.ID, "type": "message", "role": "assistant", "model": request.Model, "content": []object{},
		"stop_reason": nil, "stop_sequence": nil, "usage": object{
			"input_tokens": used.InputTokens - used.CacheReadTokens - used.CacheWriteTokens, "output_tokens": used.OutputTokens,
			"cache_read_input_tokens": used.CacheReadTokens, "cache_creation_input_tokens": used.CacheWriteTokens,
		},
	}
	content, stop := []object{}, reply.stopReason("end_turn", "tool_use", "max_tokens")
	a.events = []object{{"type": "message_start", "message": head}}
	add := func(block, empty object, deltas []object) {
		a.events = append(a.events, object{"type": "content_block_start", "index": len(content), "content_block": with(block, empty)})
		for _, delta := range deltas {
			a.events = append(a.events, object{"type": "content_block_delta", "index": len(content), "delta": delta})
		}
		a.events = append(a.events, object{"type": "content_block_stop", "index": len(content)})
		content = append(content, block)
	}
	if seal := "sealed_" + reply.ID; reply.Thinking != "" {
		add(object{"type": "thinking", "thinking": reply.Thinking, "signature": seal}, object{"thinking": "", "signature": ""},
			append(halves(object{"type": "thinking_delta"}, "thinking", reply.Thinking), object{"type": "signature_delta", "signature": seal}))
	}
	if reply.Text != "" {
		add(object{"type": "text", "text": reply.Text}, object{"text": ""}, halves(object{"type": "text_delta"}, "text", reply.Text))
	}
	for _, call := range reply.Calls {
		add(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)}, object{"input": object{}},
			halves(object{"type": "input_json_delta"}, "partial_json", call.Arguments))
	}
	a.whole = with(head, object{"content": content, "stop_reason": stop})
	a.closing = []object{
		{"type": "message_delta", "delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": object{"output_tokens": used.OutputTokens}},
		{"type": "message_stop"},
	}
	return a
}
