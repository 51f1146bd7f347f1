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

// Copilot is the GitHub Copilot CLI. Copilot in VS Code runs the same hooks.
var Copilot = &Host{
	Name: "copilot", Title: "Copilot CLI", DefaultTimeout: 30 * time.Second, MaxBlocks: 8, Variables: []string{"COPILOT_CLI"},
	Events: map[Kind]string{
		Prompt: "userPromptSubmitted", Stop: "agentStop", SubtaskStop: "subagentStop", PreTool: "preToolUse", PostTool: "postToolUse",
	},
	sent: func(p Object) bool { return p.text("sessionId") != "" }, imitates: copilotImitates, decode: decodeCopilot, Encode: encodeCopilot,
	TakesContext: []Kind{Prompt, PostTool},
	Settings: Settings{
		File: ".github/hooks/flow.json", Switches: copilotSwitches,
		Personal: func() []string { return inHome("COPILOT_HOME", ".copilot", "hooks/flow.json") },
		Managed: func() []string {
			return []string{inSystem("/etc/github-copilot", "/Library/Application Support/GitHubCopilot", `${ProgramFiles}\GitHubCopilot`, "managed-settings.json")}
		},
		Signs: []string{".github/hooks", ".github/copilot-instructions.md"}, Programs: []string{"copilot"}, Shell: Bash,
		Versioned: true, NewEntry: newCopilotEntry, ReadEntry: readEntry[copilotEntry], Off: copilotOff,
		Approval: "asks whether you trust this folder. With -p, add --trust-folder, or it skips the hooks in silence",
	},
	isRow: isCopilotRow, readRow: readCopilot,
	CLI: &CLI{
		Arguments: copilotArguments, read: readCopilotOutput, ReadUsage: readCopilotUsage,
		State: []string{"$COPILOT_HOME/|~/.copilot/", "$XDG_STATE_HOME/copilot/|~/.local/state/copilot/"},
	},
}

// copilotImitates tells what Copilot sends to Claude's hooks from what Claude does: it adds a timestamp, and gives no permission mode.
func copilotImitates(route *Host, p Object) bool {
	lacksClaudesKeys := !p.has("last_assistant_message") && p.text("permission_mode") == ""
	return route == Claude && p.has("timestamp") && (p.text("stop_reason") != "" || lacksClaudesKeys)
}

func decodeCopilot(kind Kind, p Object) Event {
	e := decodeClaude(kind, p)
	e.Session, e.Subtask = cmp.Or(e.Session, p.text("sessionId")), cmp.Or(e.Subtask, p.text("agentId"))
	e.Transcript, e.Tool = cmp.Or(e.Transcript, p.text("transcriptPath")), cmp.Or(e.Tool, p.text("toolName"))
	e.takeMessage(p, "response")
	if p.has("toolArgs") {
		e.Input = p["toolArgs"]
	}
	for _, result := range []Object{p.object("toolResult"), p.object("tool_response")} {
		e.ToolFailed = e.ToolFailed || isFailure(result) || cmp.Or(result.text("resultType"), "success") != "success"
	}
	// Its own payloads do not name their event.
	switch {
	case kind != "":
	case p.has("toolResult"):
		e.Kind = PostTool
	case e.Tool != "":
		e.Kind = PreTool
	case p.has("response"):
		e.Kind = SubtaskStop
	case p.text("sessionId") != "" && !p.has("prompt") && p.text("stopReason") == "" && p.text("transcriptPath") == "":
		e.Kind = Ignored
	}
	return e
}

// encodeCopilot says everything twice: the CLI reads the top of the answer, and VS Code its hookSpecificOutput.
func encodeCopilot(kind Kind, answer Answer) []byte {
	var said reply
	switch {
	case kind == PreTool && answer.Block != "":
		said = reply{"permissionDecision": "deny", "permissionDecisionReason": answer.Block}
	case answer.Block != "":
		said = reply{"decision": "block", "reason": answer.Block}
	case answer.Notice != "":
		// The CLI shows only progress, and VS Code only systemMessage.
		return reply{"type": "progress", "message": answer.Notice, "systemMessage": answer.Notice}.line()
	case answer.Context != "":
		said = reply{"additionalContext": answer.Context}
	default:
		return reply{}.line()
	}
	both := map[string]any{"hookSpecificOutput": said}
	for key, value := range said {
		both[key] = value
	}
	said["hookEventName"] = Claude.Events[kind]
	return jsonLine(both)
}

var copilotSwitches = []string{
	".github/copilot/settings.json", ".github/copilot/settings.local.json", ".claude/settings.json", ".claude/settings.local.json",
}

// copilotOff takes disableAllHooks in a file of hooks for that file's alone.
func copilotOff(files []File, hook Installed) *Switch {
	switches := slices.DeleteFunc(inScope(files, Project), func(file File) bool { return filepath.Base(file.Path) == "flow.json" })
	return cmp.Or(allHooksOff(hook.In), allHooksOff(switches...), onlyManaged(files, hook, "allowManagedHooksOnly"))
}

type copilotEntry struct {
	claudeEntry
	Bash       string  `json:"bash,omitempty"`
	PowerShell string  `json:"powershell,omitempty"`
	TimeoutSec float64 `json:"timeoutSec,omitempty"`
}

func newCopilotEntry(c Call) Entry {
	c.Arguments += " " + c.Event
	c.neverFails = c.Kind == PreTool
	return copilotEntry{claudeEntry{Type: "command"}, c.sh(), c.powerShell(), c.Timeout.Seconds()}
}

func (e copilotEntry) Hook() Hook {
	return Hook{
		Line: cmp.Or(e.Bash, e.Command, e.PowerShell), PowerShell: cmp.Or(e.PowerShell, e.Command),
		Timeout: seconds(cmp.Or(e.TimeoutSec, e.Timeout)), Async: e.Async,
	}
}

func copilotArguments(i Invocation) []string {
	session := i.resume("--resume")
	if session == nil {
		session = []string{"--trust-folder"}
	}
	fixed := []string{"--allow-all-tools", "--no-ask-user", "--output-format", "json", "--usage-output-file", i.UsageFile}
	return slices.Concat(fixed, session, i.Extra)
}

type copilotCall struct {
	ToolCallID, Name string
	Arguments        json.RawMessage
}

// A copilotUsage converts to an [evidence.Usage].
type copilotUsage struct {
	InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens, ReasoningTokens int
	CostUSD                                                                       *float64 `json:"-"`
}

// A copilotRow is a row of its file or of its output.
type copilotRow struct {
	Type, Timestamp, SessionID, AgentID string
	ExitCode                            int
	Data                                struct {
		ToolCallID, ParentToolCallID, ToolName string
		Arguments                              json.RawMessage
		Content, Message, Model, SelectedModel string
		ToolRequests                           []copilotCall
		Success                                *bool
		Result                                 words
		Error                                  struct{ Message, Code string }
		ShellExecution                         struct{ ExitCode int }
		Output                                 struct{ Decision, Reason string }
		Usage                                  *copilotUsage
	}
}

// result is how the row's tool call ended.
func (r copilotRow) result() (text string, failed, denied bool) {
	data := r.Data
	failed = data.Success != nil && !*data.Success || data.ShellExecution.ExitCode != 0
	return cmp.Or(string(data.Result), data.Error.Message), failed, data.Error.Code == "denied" || data.Error.Code == "rejected"
}

func isCopilotRow(row Object) bool { return row.has("data") && strings.Contains(row.text("type"), ".") }

func readCopilot(b *builder, data []byte) {
	row := decodeRow[copilotRow](b, data)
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
			b.nextUsage = new(evidence.Usage(*used))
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
		result, failed, denied := row.result()
		if end := b.answer(item.ToolCallID, result, failed); end != nil {
			end.Denied = denied
		}
	}
}

func readCopilotOutput(s *Stream, line []byte) {
	row := unmarshal[copilotRow](line)
	switch data := row.Data; row.Type {
	case "assistant.message":
		if data.ParentToolCallID == "" && row.AgentID == "" {
			s.say(data.Content)
			s.model = data.Model
		}
	case "tool.execution_start":
		s.startTool(data.ToolCallID, data.ToolName, data.Arguments)
	case "tool.execution_complete":
		result, failed, denied := row.result()
		s.endTool(data.ToolCallID, result, failed, denied)
	case "session.error":
		s.outcome.Failure = data.Message
	case "result":
		s.sawSession(row.SessionID)
		if s.finished = row.ExitCode == 0; s.finished {
			s.outcome.Failure = ""
		}
	}
}

func readCopilotUsage(s *Stream, file []byte) {
	models := unmarshal[map[string]struct{ Usage copilotUsage }](unmarshal[Object](file)["modelMetrics"])
	var total evidence.Usage
	for _, metrics := range models {
		total = sum(total, evidence.Usage(metrics.Usage), 1)
	}
	if len(models) > 0 {
		s.usedInAll(total)
	}
}
