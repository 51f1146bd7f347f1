package modeltest

import (
	"encoding/json"
	"fmt"

	"github.com/flow/flow/roles/model"
)

func readResponses(body []byte, request *Request) error {
	var wire struct {
		Model, Instructions string
		Tools               []function
		Input               json.RawMessage
	}
	var items []struct {
		function
		Type            string
		Role            model.Role
		Content, Output content
		CallID          string `json:"call_id"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return err
	}
	request.Model, request.System = wire.Model, wire.Instructions
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.tool())
	}
	if text := ""; json.Unmarshal(wire.Input, &text) == nil {
		request.add(model.Message{Role: model.User, Text: text})
	} else if err := json.Unmarshal(wire.Input, &items); err != nil {
		return err
	}
	for _, item := range items {
		switch item.Type {
		case "function_call":
			if request.Last().Role != model.Assistant {
				request.add(model.Message{Role: model.Assistant})
			}
			turn := &request.Messages[len(request.Messages)-1]
			turn.Calls = append(turn.Calls, model.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		case "function_call_output":
			result := item.Output.message(model.ToolResult)
			result.CallID = item.CallID
			request.add(result)
		case "message", "":
			request.add(item.Content.message(item.Role))
		}
	}
	return nil
}

func writeResponses(out events, request Request, reply Reply) {
	id := func(kind string, n int) string { return fmt.Sprintf("%s_%d_%d", kind, request.Index, n) }
	response := object{"id": id("resp", 0), "object": "response", "model": request.Model, "error": nil}
	out.send(object{"type": "response.created", "response": response})
	items := []object{}
	send := func(item object, deltaType, text string) {
		out.send(object{"type": "response.output_item.added", "output_index": len(items), "item": object{
			"type": item["type"], "id": item["id"], "role": item["role"], "name": item["name"], "call_id": item["call_id"], "arguments": "", "content": []object{}, "summary": []object{},
		}})
		for _, piece := range halves(text) {
			out.send(object{"type": deltaType, "item_id": item["id"], "output_index": len(items), "content_index": 0, "summary_index": 0, "delta": piece})
		}
		out.send(object{"type": "response.output_item.done", "output_index": len(items), "item": item})
		items = append(items, item)
	}
	if reply.Thinking != "" {
		send(object{"type": "reasoning", "id": id("rs", 0), "encrypted_content": id("sealed", 0), "summary": []object{{"type": "summary_text", "text": reply.Thinking}}},
			"response.reasoning_summary_text.delta", reply.Thinking)
	}
	if reply.Text != "" {
		send(object{"type": "message", "id": id("msg", 0), "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text, "annotations": []object{}}}},
			"response.output_text.delta", reply.Text)
	}
	for i, call := range reply.Calls {
		send(object{"type": "function_call", "id": id("fc", i), "call_id": call.ID, "name": call.Name, "arguments": call.Arguments},
			"response.function_call_arguments.delta", call.Arguments)
	}
	if reply.Cut {
		return
	}
	status, usage := "completed", reply.Usage
	if reply.Truncated {
		status, response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	response["status"], response["output"], response["usage"] = status, items, object{
		"input_tokens": usage.InputTokens, "output_tokens": usage.OutputTokens, "total_tokens": usage.InputTokens + usage.OutputTokens,
		"input_tokens_details":  object{"cached_tokens": usage.CacheReadTokens, "cache_write_tokens": usage.CacheWriteTokens},
		"output_tokens_details": object{"reasoning_tokens": usage.ReasoningTokens},
	}
	out.send(object{"type": "response." + status, "response": response})
}
