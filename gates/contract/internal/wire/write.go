package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"github.com/flow/flow/gates/contract"
)

type object = map[string]any

// WriteReply answers a request in its own protocol, as a stream if it asked for one.
func WriteReply(w http.ResponseWriter, request Request, reply Reply) {
	reply.Tokens = cmp.Or(reply.Tokens, &contract.Tokens{})
	whole, events := map[API]func(Request, Reply) (object, []object){Chat: chatReply, Responses: responsesReply, Messages: messagesReply}[request.API](request, reply)
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(whole)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for i, event := range events {
		if request.API == Responses {
			event["sequence_number"] = i
		}
		if request.API != Chat {
			fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	if request.API == Chat {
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

func chatReply(request Request, reply Reply) (object, []object) {
	head := object{"id": reply.ID, "object": "chat.completion.chunk", "created": 1, "model": request.Model.Model}
	message, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	delta := message
	if len(reply.Calls) > 0 {
		var calls, pieces []object
		for i, call := range reply.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Function, "arguments": call.WrittenArguments()}})
			pieces = append(pieces, with(calls[i], object{"index": i}))
		}
		if reply.Text == "" {
			message["content"] = nil
		}
		message["tool_calls"], finish = calls, "tool_calls"
		delta = with(message, object{"tool_calls": pieces})
	}
	usage := object{"prompt_tokens": reply.Tokens.Prompt, "completion_tokens": reply.Tokens.Completion, "total_tokens": reply.Tokens.Total}
	events := []object{
		with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}}),
		with(head, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}}),
	}
	if request.WithUsage {
		events = append(events, with(head, object{"choices": []object{}, "usage": usage}))
	}
	return with(head, object{"object": "chat.completion", "usage": usage, "choices": []object{{"index": 0, "message": message, "finish_reason": finish}}}), events
}

func responsesReply(request Request, reply Reply) (object, []object) {
	head := object{
		"id": reply.ID, "object": "response", "created_at": 1, "model": request.Model.Model, "status": "in_progress",
		"output": []object{}, "parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{},
	}
	output, events := []object{}, []object{{"type": "response.created", "response": head}}
	add := func(item, empty object, pieces ...object) {
		item["id"], item["status"], empty["status"] = fmt.Sprintf("%s_%d", reply.ID, len(output)), "completed", "in_progress"
		events = append(events, object{"type": "response.output_item.added", "output_index": len(output), "item": with(item, empty)})
		for _, piece := range pieces {
			events = append(events, with(piece, object{"item_id": item["id"], "output_index": len(output)}))
		}
		events = append(events, object{"type": "response.output_item.done", "output_index": len(output), "item": item})
		output = append(output, item)
	}
	if reply.Text != "" || len(reply.Calls) == 0 {
		part := object{"type": "output_text", "text": reply.Text, "annotations": []object{}}
		add(object{"type": "message", "role": "assistant", "content": []object{part}}, object{"content": []object{}},
			object{"type": "response.content_part.added", "content_index": 0, "part": with(part, object{"text": ""})},
			object{"type": "response.output_text.delta", "content_index": 0, "delta": reply.Text, "logprobs": []object{}},
			object{"type": "response.output_text.done", "content_index": 0, "text": reply.Text, "logprobs": []object{}},
			object{"type": "response.content_part.done", "content_index": 0, "part": part})
	}
	for _, call := range reply.Calls {
		kind, field, arguments := "function_call", "arguments", call.WrittenArguments()
		if request.Tools[call.Function] == "custom" {
			kind, field = "custom_tool_call", "input"
		}
		add(object{"type": kind, "call_id": call.ID, "name": call.Function, field: arguments}, object{field: ""},
			object{"type": "response." + kind + "_" + field + ".delta", "delta": arguments},
			object{"type": "response." + kind + "_" + field + ".done", "name": call.Function, field: arguments})
	}
	whole := with(head, object{"status": "completed", "output": output, "usage": object{
		"input_tokens": reply.Tokens.Prompt, "output_tokens": reply.Tokens.Completion, "total_tokens": reply.Tokens.Total,
		"input_tokens_details": object{"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
	}})
	return whole, append(events, object{"type": "response.completed", "response": whole})
}

func messagesReply(request Request, reply Reply) (object, []object) {
	head := object{
		"id": reply.ID, "type": "message", "role": "assistant", "model": request.Model.Model, "content": []object{},
		"stop_reason": nil, "stop_sequence": nil, "usage": object{"input_tokens": reply.Tokens.Prompt, "output_tokens": reply.Tokens.Completion},
	}
	content, events, stop := []object{}, []object{{"type": "message_start", "message": head}}, "end_turn"
	add := func(block, empty, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": len(content), "content_block": with(block, empty)},
			object{"type": "content_block_delta", "index": len(content), "delta": delta},
			object{"type": "content_block_stop", "index": len(content)})
		content = append(content, block)
	}
	if reply.Text != "" {
		add(object{"type": "text", "text": reply.Text}, object{"text": ""}, object{"type": "text_delta", "text": reply.Text})
	}
	for _, call := range reply.Calls {
		stop = "tool_use"
		input := contract.Arguments(string(call.Arguments))
		add(object{"type": "tool_use", "id": call.ID, "name": call.Function, "input": input}, object{"input": object{}},
			object{"type": "input_json_delta", "partial_json": string(input)})
	}
	return with(head, object{"content": content, "stop_reason": stop}), append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": object{"output_tokens": reply.Tokens.Completion}},
		object{"type": "message_stop"})
}
