package modeltest

import (
	"encoding/json"
	"fmt"

	"github.com/flow/flow/roles/model"
)

func readChat(body []byte, request *Request) error {
	var wire struct {
		Model    string
		Tools    []struct{ Function function }
		Messages []struct {
			Role    model.Role
			Content content
			CallID  string `json:"tool_call_id"`
			Calls   []struct {
				ID       string
				Function function
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return err
	}
	request.Model = wire.Model
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.tool())
	}
	for _, turn := range wire.Messages {
		message := turn.Content.message(turn.Role)
		message.CallID = turn.CallID
		for _, call := range turn.Calls {
			message.Calls = append(message.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
		request.add(message)
	}
	return nil
}

func writeChat(out events, request Request, reply Reply) {
	chunk := func(choices ...object) object {
		return object{"id": fmt.Sprint("chatcmpl-", request.Index), "object": "chat.completion.chunk", "created": 1, "model": request.Model, "choices": append([]object{}, choices...)}
	}
	delta := func(fields object) { out.send(chunk(object{"index": 0, "delta": fields, "finish_reason": nil})) }
	delta(object{"role": "assistant"})
	for _, piece := range halves(reply.Thinking) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range halves(reply.Text) {
		delta(object{"content": piece})
	}
	finish := "stop"
	for i, call := range reply.Calls {
		finish = "tool_calls"
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, piece := range halves(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	if reply.Cut {
		return
	} else if reply.Truncated {
		finish = "length"
	}
	out.send(chunk(object{"index": 0, "delta": object{}, "finish_reason": finish}))
	last, usage := chunk(), reply.Usage
	last["usage"] = object{
		"prompt_tokens": usage.InputTokens, "completion_tokens": usage.OutputTokens, "total_tokens": usage.InputTokens + usage.OutputTokens, "cost": usage.CostUSD,
		"prompt_tokens_details":     object{"cached_tokens": usage.CacheReadTokens, "cache_write_tokens": usage.CacheWriteTokens},
		"completion_tokens_details": object{"reasoning_tokens": usage.ReasoningTokens},
	}
	out.send(last)
	fmt.Fprint(out.w, "data: [DONE]\n\n")
}
