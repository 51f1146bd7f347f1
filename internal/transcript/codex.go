package transcript

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
)

type codexRow struct {
	Type, Timestamp string
	Payload         struct {
		Type, Role, Name, Model string
		CallID                  string `json:"call_id"`
		Arguments, Input        string
		Content, Output, Action json.RawMessage
		Item                    struct{ ID, Status string }
		Info                    struct {
			Last *struct {
				Input     int `json:"input_tokens"`
				Cached    int `json:"cached_input_tokens"`
				Output    int `json:"output_tokens"`
				Reasoning int `json:"reasoning_output_tokens"`
			} `json:"last_token_usage"`
		}
	}
}

var codexExit = lazy.Regexp(`(?m)^(?:Process exited with code|Exit code:) (-?\d+)|"exit_code":\s*(-?\d+)`)

func readCodex(b *builder, data []byte) {
	var row codexRow
	if !b.decode(data, &row) {
		return
	}
	b.at(row.Timestamp)
	item := row.Payload
	switch row.Type + "/" + item.Type {
	case "turn_context/", "token_usage_record/":
		b.model = cmp.Or(item.Model, b.model)
		if reply := lastReply(b); reply != nil {
			reply.Name = cmp.Or(reply.Name, b.model)
		}
	case "event_msg/token_count":
		if reply, used := lastReply(b), item.Info.Last; reply != nil && used != nil && reply.Usage == nil {
			reply.Usage = &evidence.Usage{InputTokens: used.Input, OutputTokens: used.Output, CacheReadTokens: used.Cached, ReasoningTokens: used.Reasoning}
		}
	case "event_msg/item_completed":
		if asked := b.calls[item.Item.ID]; asked != nil {
			asked.Failed, asked.Denied = item.Item.Status == "failed", item.Item.Status == "declined"
		}
	case "response_item/message":
		codexMessage(b, item.Role, text(item.Content))
	case "response_item/function_call":
		arguments := json.RawMessage(item.Arguments)
		if !json.Valid(arguments) {
			arguments, _ = json.Marshal(map[string]string{"_raw": item.Arguments})
		}
		b.ask(codexReply(b).Model, item.CallID, item.Name, arguments)
	case "response_item/custom_tool_call":
		arguments, _ := json.Marshal(map[string]string{"input": item.Input})
		b.ask(codexReply(b).Model, item.CallID, item.Name, arguments)
	case "response_item/local_shell_call":
		b.ask(codexReply(b).Model, item.CallID, "local_shell", item.Action)
	case "response_item/function_call_output", "response_item/custom_tool_call_output":
		result := text(item.Output)
		exit := codexExit().FindStringSubmatch(result)
		b.answer(item.CallID, result, exit != nil && exit[1]+exit[2] != "0")
	}
}

func codexMessage(b *builder, role, words string) {
	switch {
	case role == "assistant":
		reply := codexReply(b)
		reply.Text = join(reply.Text, words)
	case role != "user":
	case strings.HasPrefix(words, "<hook_prompt"):
		_, words, _ = strings.Cut(words, ">")
		b.prompt(RoleSystem, strings.TrimSuffix(words, "</hook_prompt>"))
	case !hasAnyPrefix(words, "<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md instructions"):
		b.prompt(RoleUser, words)
	}
}

// codexReply continues the reply in progress: its items are rows that share no id.
func codexReply(b *builder) *evidence.Event {
	if last := len(b.Events) - 1; last >= 0 && b.Events[last].Type == evidence.EventModelEnd && b.Events[last].Model.Usage == nil {
		return &b.Events[last]
	}
	return b.reply("")
}

func lastReply(b *builder) *evidence.ModelCall {
	for _, event := range slices.Backward(b.Events) {
		if event.Type == evidence.EventModelEnd {
			return event.Model
		}
	}
	return nil
}
