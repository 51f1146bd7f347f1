package agentcli

import (
	"cmp"
	"encoding/json"

	"github.com/flow/flow/evidence"
)

// words is text in any of its wrappings: a string, an object with a message or text, or a list of those.
type words string

func (w *words) UnmarshalJSON(data []byte) error {
	var list []words
	var object struct{ Text, Message, Content, Data, Name words }
	if json.Unmarshal(data, (*string)(w)) == nil {
		return nil
	} else if json.Unmarshal(data, &list) == nil {
		for _, item := range list {
			*w += item
		}
	} else if json.Unmarshal(data, &object) == nil {
		*w = cmp.Or(object.Text, object.Message, object.Content, object.Data, object.Name)
	}
	return nil
}

type claudeRow struct {
	Type, Subtype, Result string
	Session               string `json:"session_id"`
	Parent                string `json:"parent_tool_use_id"`
	IsError               bool   `json:"is_error"`
	APIError              words  `json:"error"`
	Errors                words
	Cost                  *float64 `json:"total_cost_usd"`
	Message               struct {
		Model   string
		Content []struct {
			Type, Text, ID, Name string
			Input                json.RawMessage
			CallID               string `json:"tool_use_id"`
			IsError              bool   `json:"is_error"`
			Content              words
		}
	}
	Meta []struct {
		ID         string
		Permission struct{ Decision string } `json:"permission_decision"`
	} `json:"tool_result_meta"`
	Usage struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
	}
}

func readClaude(t *transcript, row claudeRow) {
	t.sawSession(row.Session)
	for _, block := range row.Message.Content {
		switch {
		case block.Type == "tool_use":
			t.startTool(block.ID, block.Name, block.Input)
		case block.Type == "tool_result":
			denied := len(row.Meta) == 1 && row.Meta[0].Permission.Decision == "reject"
			t.endTool(block.CallID, string(block.Content), block.IsError, denied)
		// An error of the API is passed off as a message from a model of this name.
		case block.Type == "text" && row.Type == "assistant" && row.Parent == "" && row.APIError == "" && row.Message.Model != "<synthetic>":
			t.say(block.Text)
			t.model = row.Message.Model
		}
	}
	if row.Type != "result" {
		return
	}
	if t.finished = true; row.IsError {
		t.failure = cmp.Or(row.Result, string(row.Errors), row.Subtype, unfinished)
	} else {
		t.text = cmp.Or(row.Result, t.text)
	}
	// The tokens are this turn's, and the cost is the whole session's.
	u, cost := row.Usage, sum(evidence.Usage{CostUSD: row.Cost}, t.session.Total, -1).CostUSD
	t.usage = &evidence.Usage{InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite, CostUSD: cost}
}

type codexRow struct {
	Type   string
	Thread string `json:"thread_id"`
	Error  words
	Item   struct {
		ID, Type, Text, Status, Command, Server, Tool, Query string
		Output                                               string `json:"aggregated_output"`
		Changes, Arguments                                   json.RawMessage
		Result, Error                                        words
	}
	Usage struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cached_input_tokens"`
		CacheWrite int `json:"cache_write_input_tokens"`
		Reasoning  int `json:"reasoning_output_tokens"`
	}
}

func readCodex(t *transcript, row codexRow) {
	t.sawSession(row.Thread)
	item, u := row.Item, row.Usage
	switch {
	case row.Type == "turn.completed":
		t.finished = true
		t.usedInAll(evidence.Usage{InputTokens: u.Input, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite, ReasoningTokens: u.Reasoning})
	case row.Type == "turn.failed":
		t.failure = string(row.Error)
	case item.Type == "agent_message" && row.Type == "item.completed":
		t.say(item.Text)
	case item.Type == "command_execution", item.Type == "file_change", item.Type == "mcp_tool_call", item.Type == "web_search":
		arguments := item.Arguments
		if arguments == nil {
			arguments, _ = json.Marshal(struct {
				Command string          `json:"command,omitempty"`
				Query   string          `json:"query,omitempty"`
				Changes json.RawMessage `json:"changes,omitempty"`
			}{item.Command, item.Query, item.Changes})
		}
		if t.startTool(item.ID, cmp.Or(item.Tool, item.Type), arguments); row.Type == "item.completed" {
			t.endTool(item.ID, cmp.Or(item.Output, string(item.Result), string(item.Error)), item.Status == "failed", item.Status == "declined")
		}
	}
}

type geminiRow struct {
	Type, Model, Role, Content, Status, Output string
	Session                                    string `json:"session_id"`
	Tool                                       string `json:"tool_name"`
	CallID                                     string `json:"tool_id"`
	Parameters                                 json.RawMessage
	Error                                      words
	Stats                                      *struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
		Cached int
	}
}

func readGemini(t *transcript, row geminiRow) {
	t.sawSession(row.Session)
	switch row.Type {
	case "init":
		t.model = row.Model
	case "message":
		if row.Role == "assistant" {
			t.text, t.worked = t.text+row.Content, true
		}
	case "error":
		// A hook has sent the agent back, so what it said was not its last word.
		t.passOn()
	case "tool_use":
		t.startTool(row.CallID, row.Tool, row.Parameters)
	case "tool_result":
		t.endTool(row.CallID, cmp.Or(row.Output, string(row.Error)), row.Status != "success", false)
	case "result":
		if t.finished = true; row.Status != "success" {
			t.failure = cmp.Or(string(row.Error), unfinished)
		}
		if u := row.Stats; u != nil {
			t.used(evidence.Usage{InputTokens: u.Input, OutputTokens: u.Output, CacheReadTokens: u.Cached})
		}
	}
}

type copilotRow struct {
	Type, SessionID, AgentID string
	ExitCode                 int
	Data                     struct {
		Model, Content, Message, ToolCallID, ToolName, ParentToolCallID string
		Arguments                                                       json.RawMessage
		Success                                                         bool
		Result                                                          words
		Error                                                           struct{ Message, Code string }
		ShellExecution                                                  struct{ ExitCode int }
	}
}

func readCopilot(t *transcript, row copilotRow) {
	switch data := row.Data; row.Type {
	case "assistant.message":
		if data.ParentToolCallID == "" && row.AgentID == "" {
			t.say(data.Content)
			t.model = data.Model
		}
	case "tool.execution_start":
		t.startTool(data.ToolCallID, data.ToolName, data.Arguments)
	case "tool.execution_complete":
		t.endTool(data.ToolCallID, cmp.Or(string(data.Result), data.Error.Message), !data.Success || data.ShellExecution.ExitCode != 0, data.Error.Code == "denied")
	case "session.error":
		t.failure = data.Message
	case "result":
		t.sawSession(row.SessionID)
		if t.finished = row.ExitCode == 0; t.finished {
			t.failure = ""
		}
	}
}

type copilotUsage struct {
	ModelMetrics map[string]struct {
		Usage struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens, ReasoningTokens int }
	}
}

func readCopilotUsage(t *transcript, file copilotUsage) {
	var total evidence.Usage
	for _, metrics := range file.ModelMetrics {
		u := metrics.Usage
		total = sum(total, evidence.Usage{
			InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, CacheReadTokens: u.CacheReadTokens, CacheWriteTokens: u.CacheWriteTokens, ReasoningTokens: u.ReasoningTokens,
		}, 1)
	}
	if len(file.ModelMetrics) > 0 {
		t.usedInAll(total)
	}
}

type openCodeRow struct {
	Type, SessionID string
	Error           words
	Part            struct {
		Text, Tool, CallID, Reason string
		Cost                       float64
		State                      struct {
			Status, Output, Error string
			Input                 json.RawMessage
			Metadata              struct{ Exit int }
		}
		Tokens struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
}

func readOpenCode(t *transcript, row openCodeRow) {
	t.sawSession(row.SessionID)
	switch part := row.Part; row.Type {
	case "text":
		t.say(part.Text)
	case "tool_use":
		t.startTool(part.CallID, part.Tool, part.State.Input)
		t.endTool(part.CallID, cmp.Or(part.State.Output, part.State.Error), part.State.Status == "error" || part.State.Metadata.Exit != 0, false)
	case "error":
		t.failure = cmp.Or(string(row.Error), unfinished)
	case "step_start":
		t.finished = false
	case "step_finish":
		u := part.Tokens
		usage := evidence.Usage{
			InputTokens: u.Input + u.Cache.Read + u.Cache.Write, OutputTokens: u.Output + u.Reasoning,
			CacheReadTokens: u.Cache.Read, CacheWriteTokens: u.Cache.Write, ReasoningTokens: u.Reasoning,
		}
		// It reports 0 for a price that it does not know.
		if part.Cost > 0 {
			usage.CostUSD = &part.Cost
		}
		t.used(usage)
		t.finished = part.Reason != "tool-calls" && part.Reason != "length"
	}
}
