package host

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
)

// Claude is Claude Code. The other hosts' payloads and settings are variants of its own, and Copilot and Cursor run its hooks.
var Claude = &Host{
	Name: "claude", Title: "Claude Code", DefaultTimeout: 10 * time.Minute, MaxBlocks: 8, Variables: []string{"CLAUDECODE"},
	Events: map[Kind]string{
		Prompt: "UserPromptSubmit", Stop: "Stop", SubtaskStop: "SubagentStop", PreTool: "PreToolUse", PostTool: "PostToolUse",
	},
	decode: decodeClaude, Encode: encodeClaude,
	TakesContext: []Kind{Prompt, PostTool}, TellsBetweenStops: true, Waking: ByStatus,
	Settings: Settings{
		File: ".claude/settings.json", Others: []string{".claude/settings.local.json"},
		Personal: func() []string { return inHome("CLAUDE_CONFIG_DIR", ".claude", "settings.json") }, Managed: claudeManaged,
		Signs: []string{".claude", "CLAUDE.md"}, Programs: []string{"claude"}, Shell: Sh, GitBash: true,
		Grouped: true, NewEntry: newClaudeEntry, ReadEntry: readEntry[claudeEntry], Off: claudeOff,
		Approval: "asks once whether you trust this folder. Start it at the repository's root: from a subfolder it skips these hooks",
	},
	isRow: isClaudeRow, readRow: readClaude,
	CLI: &CLI{
		Arguments: func(i Invocation) []string {
			fixed := []string{"-p", "--output-format", "stream-json", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "--verbose"}
			return slices.Concat(fixed, i.resume("--resume"), i.Extra)
		},
		State: []string{"$CLAUDE_CONFIG_DIR/|~/.claude/", "~/.claude.json", "$XDG_STATE_HOME/claude/|~/.local/state/claude/"},
		read:  readClaudeOutput,
	},
}

func decodeClaude(kind Kind, p Object) Event {
	e := Event{
		Kind: kind, Session: p.text("session_id"), Subtask: p.text("agent_id"), Transcript: p.text("transcript_path"),
		Prompt: p.text("prompt"), Retry: p.is("stop_hook_active", "true"),
		Helpers: helpersIn(p), Wakeups: wakeupsIn(p),
		Tool: p.text("tool_name"), ToolID: p.text("tool_use_id"), Input: p["tool_input"], ToolFailed: isFailure(p.object("tool_response")),
	}
	if dir := p.text("cwd"); dir != "" {
		e.Dirs = []string{dir}
	}
	e.takeMessage(p, "last_assistant_message")
	return e
}

func isFailure(response Object) bool { return response.has("error") || response.is("isError", "true") }

func encodeClaude(kind Kind, answer Answer) []byte {
	if kind == PreTool && answer.Block != "" {
		denial := reply{"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": answer.Block}
		return jsonLine(map[string]reply{"hookSpecificOutput": denial})
	}
	return encodeWithContext(map[Kind]string{Prompt: "UserPromptSubmit", PostTool: "PostToolUse"}, kind, answer)
}

func encodeWithContext(events map[Kind]string, kind Kind, answer Answer) []byte {
	if answer.Context == "" {
		return encodeDecision(kind, answer)
	}
	return jsonLine(struct {
		Notice   string `json:"systemMessage,omitempty"`
		Specific reply  `json:"hookSpecificOutput"`
	}{answer.Notice, reply{"hookEventName": events[kind], "additionalContext": answer.Context}})
}

func encodeDecision(_ Kind, answer Answer) []byte {
	if answer.Block != "" {
		return reply{"decision": "block", "reason": answer.Block}.line()
	}
	return reply{"systemMessage": answer.Notice, "additionalContext": answer.Context}.line()
}

type claudeEntry struct {
	Type    string  `json:"type,omitempty"`
	Command string  `json:"command,omitempty"`
	Timeout float64 `json:"timeout,omitempty"`
	Async   bool    `json:"async,omitempty"`
	Rewake  bool    `json:"asyncRewake,omitempty"`
}

func newClaudeEntry(c Call) Entry {
	// Copilot runs this entry too, and denies the tool call if it fails.
	c.neverFails = c.Kind == PreTool
	return claudeEntry{Type: "command", Command: c.either(), Timeout: c.Timeout.Seconds(), Async: c.Waits, Rewake: c.Waits}
}

func (e claudeEntry) Hook() Hook {
	return Hook{Line: e.Command, Timeout: seconds(e.Timeout), Async: e.Async}
}

func claudeManaged() []string {
	file := inSystem("/etc/claude-code", "/Library/Application Support/ClaudeCode", `${ProgramFiles}\ClaudeCode`, "managed-settings")
	parts, _ := filepath.Glob(filepath.Join(file+".d", "*.json"))
	return append([]string{file + ".json"}, parts...)
}

func claudeOff(files []File, hook Installed) *Switch {
	if hook.In.Scope == Managed {
		files = inScope(files, Managed)
	}
	for _, file := range files {
		const pluginsOnly = "strictPluginOnlyCustomization"
		locksHooks := file.is(pluginsOnly, "true") || slices.Contains(unmarshal[[]string](file.Object[pluginsOnly]), "hooks")
		if locksHooks && file.Scope == Managed && hook.In.Scope != Managed {
			return &Switch{file.Path, pluginsOnly}
		}
		for _, name := range RunVariables {
			if file.object("env").text(name) != "" {
				return &Switch{file.Path, "env." + name}
			}
		}
	}
	return cmp.Or(allHooksOff(files...), onlyManaged(files, hook, "allowManagedHooksOnly"))
}

type claudeRow struct {
	Type, Timestamp                       string
	IsMeta, IsSidechain, IsCompactSummary bool
	TotalCostUSD                          float64
	Message                               struct {
		ID, Model  string
		Content    json.RawMessage
		StopReason string `json:"stop_reason"`
		Usage      *claudeUsage
	}
}

type claudeUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

func (u claudeUsage) tokens() *evidence.Usage {
	input := u.Input + u.CacheRead + u.CacheWrite
	return &evidence.Usage{InputTokens: input, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite}
}

type claudeBlock struct {
	Type, ID, Name, Text string
	Input, Content       json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
}

func isClaudeRow(row Object) bool {
	return row.has("message") && (row.text("type") == "user" || row.text("type") == "assistant")
}

func readClaude(b *builder, data []byte) {
	row := decodeRow[claudeRow](b, data)
	b.at(row.Timestamp)
	blocks := unmarshal[[]claudeBlock](row.Message.Content)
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
	isPrompt := func(later evidence.Event) bool { return later.Type == evidence.EventTurn }
	if at, known := b.positions[id]; known && slices.ContainsFunc(b.Events[at:], isPrompt) {
		delete(b.positions, id)
	}
	reply := b.reply(id)
	reply.Text, reply.Model.FinishReason = join(reply.Text, text(row.Message.Content)), row.Message.StopReason
	if used := row.Message.Usage; used != nil {
		reply.Model.Usage = used.tokens()
	}
	for _, block := range blocks {
		if block.Type == "tool_use" {
			b.ask(reply.Model, block.ID, block.Name, block.Input)
		}
	}
}

// A claudeOutput is a row of its file with more keys.
type claudeOutput struct {
	claudeRow
	Subtype, Result string
	Session         string `json:"session_id"`
	Parent          string `json:"parent_tool_use_id"`
	IsError         bool   `json:"is_error"`
	Error, Errors   words
	Cost            *float64 `json:"total_cost_usd"`
	Meta            []struct {
		Permission struct{ Decision string } `json:"permission_decision"`
	} `json:"tool_result_meta"`
	Usage claudeUsage
}

func readClaudeOutput(s *Stream, line []byte) {
	row := unmarshal[claudeOutput](line)
	s.sawSession(row.Session)
	for _, block := range unmarshal[[]claudeBlock](row.Message.Content) {
		switch {
		case block.Type == "tool_use":
			s.startTool(block.ID, block.Name, block.Input)
		case block.Type == "tool_result":
			denied := len(row.Meta) == 1 && row.Meta[0].Permission.Decision == "reject"
			s.endTool(block.ToolUseID, text(block.Content), block.IsError, denied)
		// An error of the API is passed off as a message from a model of this name.
		case block.Type == "text" && row.Type == "assistant" && row.Parent == "" && row.Error == "" && row.Message.Model != "<synthetic>":
			s.say(block.Text)
			s.model = row.Message.Model
		}
	}
	if row.Type != "result" {
		return
	}
	if s.finished = true; row.IsError {
		s.outcome.Failure = cmp.Or(row.Result, string(row.Errors), row.Subtype, Unfinished)
	} else {
		s.outcome.Message = cmp.Or(row.Result, s.outcome.Message)
	}
	// The tokens are this turn's, and the cost is the whole session's.
	s.usage = row.Usage.tokens()
	s.usage.CostUSD = sum(evidence.Usage{CostUSD: row.Cost}, s.Session.Total, -1).CostUSD
}
