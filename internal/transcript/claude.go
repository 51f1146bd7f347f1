package transcript

import (
	"encoding/json"
	"strings"

	"github.com/flow/flow/evidence"
)

type claudeRow struct {
	Type, Timestamp                       string
	IsMeta, IsSidechain, IsCompactSummary bool
	TotalCostUSD                          float64
	Message                               struct {
		ID, Model  string
		Content    json.RawMessage
		StopReason string `json:"stop_reason"`
		Usage      *struct {
			Input      int `json:"input_tokens"`
			Output     int `json:"output_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
		}
	}
}

type claudeBlock struct {
	Type, ID, Name string
	Input, Content json.RawMessage
	ToolUseID      string `json:"tool_use_id"`
	IsError        bool   `json:"is_error"`
}

func readClaude(b *builder, data []byte) {
	var row claudeRow
	if !b.decode(data, &row) {
		return
	}
	b.at(row.Timestamp)
	var blocks []claudeBlock
	_ = json.Unmarshal(row.Message.Content, &blocks)
	switch row.Type {
	case "cost-state":
		b.CostUSD = row.TotalCostUSD
	case "assistant":
		claudeReply(b, row, blocks)
	case "user":
		for _, block := range blocks {
			if block.Type != "tool_result" {
				continue
			}
			result := text(block.Content)
			if end := b.answer(block.ToolUseID, result, block.IsError); end != nil && block.IsError {
				end.Denied = hasAnyPrefix(result, "The user doesn't want to proceed", "Permission to use", "PreToolUse:")
			}
		}
		switch words := text(row.Message.Content); {
		case hasAnyPrefix(words, "<local-command-", "<system-reminder>") && strings.HasSuffix(strings.TrimSpace(words), ">"):
		case row.IsMeta || row.IsCompactSummary || row.IsSidechain:
			b.prompt(RoleSystem, words)
		default:
			b.prompt(RoleUser, words)
		}
	}
}

// claudeReply adds a row to its message: each block of a reply is written as a row of its own.
func claudeReply(b *builder, row claudeRow, blocks []claudeBlock) {
	if row.Message.Model == "<synthetic>" {
		return
	}
	b.model = row.Message.Model
	id := row.Message.ID
	// A message id that returns after a prompt is another message.
	if at, known := b.replies[id]; known {
		for _, later := range b.Events[at:] {
			if later.Type == evidence.EventTurn {
				delete(b.replies, id)
				break
			}
		}
	}
	reply := b.reply(id)
	reply.Text, reply.Model.FinishReason = join(reply.Text, text(row.Message.Content)), row.Message.StopReason
	if used := row.Message.Usage; used != nil {
		reply.Model.Usage = &evidence.Usage{
			InputTokens: used.Input + used.CacheRead + used.CacheWrite, OutputTokens: used.Output,
			CacheReadTokens: used.CacheRead, CacheWriteTokens: used.CacheWrite,
		}
	}
	for _, block := range blocks {
		if block.Type == "tool_use" {
			b.ask(reply.Model, block.ID, block.Name, block.Input)
		}
	}
}
