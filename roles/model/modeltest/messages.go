package modeltest

import (
	"encoding/json"
	"fmt"

	"github.com/flow/flow/roles/model"
)

func readMessages(body []byte, request *Request) error {
	var wire struct {
		Model  string
		System content
		Tools  []struct {
			Name, Description string
			Schema            json.RawMessage `json:"input_schema"`
		}
		Messages []struct {
			Role    model.Role
			Content content
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return err
	}
	request.Model, request.System = wire.Model, wire.System.message("").Text
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, model.Tool(tool))
	}
	for _, turn := range wire.Messages {
		message := turn.Content.message(turn.Role)
		for _, block := range turn.Content {
			switch block.Type {
			case "tool_use":
				message.Calls = append(message.Calls, model.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			case "tool_result":
				result := block.Content.message(model.ToolResult)
				result.CallID, result.Failed = block.ToolUseID, block.IsError
				request.add(result)
			}
		}
		if message.Text != "" || len(message.Calls)+len(message.Images) > 0 {
			request.add(message)
		}
	}
	return nil
}

func writeMessages(out events, request Request, reply Reply) {
	usage := reply.Usage
	out.send(object{"type": "message_start", "message": object{
		"id": fmt.Sprint("msg_", request.Index), "type": "message", "role": "assistant", "model": request.Model, "content": []object{},
		"usage": object{
			"input_tokens": usage.InputTokens - usage.CacheReadTokens - usage.CacheWriteTokens, "output_tokens": 0,
			"cache_read_input_tokens": usage.CacheReadTokens, "cache_creation_input_tokens": usage.CacheWriteTokens,
		},
	}})
	index, stop := 0, "end_turn"
	send := func(block object, deltaType, field, text string) {
		out.send(object{"type": "content_block_start", "index": index, "content_block": block})
		for _, piece := range halves(text) {
			out.send(object{"type": "content_block_delta", "index": index, "delta": object{"type": deltaType, field: piece}})
		}
		if field == "thinking" {
			out.send(object{"type": "content_block_delta", "index": index, "delta": object{"type": "signature_delta", "signature": fmt.Sprint("sealed_", request.Index)}})
		}
		out.send(object{"type": "content_block_stop", "index": index})
		index++
	}
	if reply.Thinking != "" {
		send(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", reply.Thinking)
	}
	if reply.Text != "" {
		send(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	for _, call := range reply.Calls {
		stop = "tool_use"
		send(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
	}
	if reply.Cut {
		return
	} else if reply.Truncated {
		stop = "max_tokens"
	}
	out.send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": usage.OutputTokens}})
	out.send(object{"type": "message_stop"})
}
