package transcript

import (
	"cmp"
	"encoding/json"

	"github.com/flow/flow/evidence"
)

type copilotCall struct {
	ToolCallID, Name string
	Arguments        json.RawMessage
}

type copilotRow struct {
	Type, Timestamp string
	Data            struct {
		ToolCallID, ToolName          string
		Arguments                     json.RawMessage
		Content, Model, SelectedModel string
		ToolRequests                  []copilotCall
		Success                       *bool
		Result                        struct{ Content string }
		Error                         struct{ Message, Code string }
		ShellExecution                struct{ ExitCode int }
		Output                        struct{ Decision, Reason string }
		Usage                         *struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int }
	}
}

func readCopilot(b *builder, data []byte) {
	var row copilotRow
	if !b.decode(data, &row) {
		return
	}
	b.at(row.Timestamp)
	item := row.Data
	b.model = cmp.Or(item.Model, item.SelectedModel, b.model)
	switch row.Type {
	case "hook.end":
		if item.Output.Decision == "block" {
			b.blockReason = item.Output.Reason
		}
	case "user.message":
		if item.Content == b.blockReason {
			b.prompt(RoleSystem, item.Content)
		} else {
			b.prompt(RoleUser, item.Content)
		}
	case "session.usage_record":
		if used := item.Usage; used != nil {
			b.usage = &evidence.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens, CacheReadTokens: used.CacheReadTokens, CacheWriteTokens: used.CacheWriteTokens}
		}
	case "assistant.message":
		reply := b.reply("")
		reply.Text = item.Content
		for _, asked := range item.ToolRequests {
			b.ask(reply.Model, asked.ToolCallID, asked.Name, asked.Arguments)
		}
	case "tool.execution_start":
		if b.calls[item.ToolCallID] == nil {
			b.ask(b.reply("").Model, item.ToolCallID, item.ToolName, item.Arguments)
		}
	case "tool.execution_complete":
		failed := item.Success != nil && !*item.Success || item.ShellExecution.ExitCode != 0
		if end := b.answer(item.ToolCallID, cmp.Or(item.Result.Content, item.Error.Message), failed); end != nil {
			end.Denied = item.Error.Code == "denied" || item.Error.Code == "rejected"
		}
	}
}
