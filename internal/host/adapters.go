package host

import "time"

// Claude is Claude Code. Copilot and Cursor run its hooks too.
var Claude = &Host{
	Name: "claude", Title: "Claude Code", DefaultTimeout: 10 * time.Minute, encode: encodeClaude,
	Events: map[Kind]string{Prompt: "UserPromptSubmit", Stop: "Stop", SubtaskStop: "SubagentStop", PreTool: "PreToolUse", PostTool: "PostToolUse"},
}

// Codex is the Codex CLI, whose protocol is a strict form of Claude's.
var Codex = &Host{Name: "codex", Title: "Codex", DefaultTimeout: 10 * time.Minute, encode: encodeClaude, Events: Claude.Events}

func encodeClaude(kind Kind, answer Answer) []reply {
	if kind == PreTool && answer.Block != "" {
		return []reply{{Specific: &reply{EventName: "PreToolUse", PermissionDecision: "deny", PermissionReason: answer.Block}}}
	}
	return encodeDecision(kind, answer)
}

func encodeDecision(_ Kind, answer Answer) []reply {
	if answer.Block != "" {
		return []reply{{Decision: "block", Reason: answer.Block}}
	}
	return []reply{{SystemMessage: answer.Notice}}
}

// Gemini is the Gemini CLI.
var Gemini = &Host{
	Name: "gemini", Title: "Gemini CLI", DefaultTimeout: time.Minute, JoinsReplies: true, encode: encodeGemini,
	Events: map[Kind]string{Prompt: "BeforeAgent", Stop: "AfterAgent", PreTool: "BeforeTool", PostTool: "AfterTool"},
}

func encodeGemini(kind Kind, answer Answer) []reply {
	if kind == PreTool && answer.Block != "" {
		return []reply{{Decision: "deny", Reason: answer.Block}}
	}
	return encodeDecision(kind, answer)
}

// Copilot is the GitHub Copilot CLI.
var Copilot = &Host{
	Name: "copilot", Title: "Copilot CLI", DefaultTimeout: 30 * time.Second, encode: encodeCopilot,
	Events: map[Kind]string{Prompt: "userPromptSubmitted", Stop: "agentStop", SubtaskStop: "subagentStop", PreTool: "preToolUse", PostTool: "postToolUse"},
}

func encodeCopilot(kind Kind, answer Answer) []reply {
	switch {
	case kind == PreTool && answer.Block != "":
		return []reply{{PermissionDecision: "deny", PermissionReason: answer.Block}}
	case answer.Block == "" && answer.Notice != "":
		// It does not show systemMessage.
		return []reply{{Type: "progress", Message: answer.Notice}, {}}
	}
	return encodeDecision(kind, answer)
}

// Cursor follows its documentation, which states no default timeout.
var Cursor = &Host{
	Name: "cursor", Title: "Cursor", DefaultTimeout: time.Minute, encode: encodeCursor,
	Events: map[Kind]string{Prompt: "beforeSubmitPrompt", Reply: "afterAgentResponse", Stop: "stop", SubtaskStop: "subagentStop", PreTool: "preToolUse", PostTool: "postToolUse"},
}

func encodeCursor(kind Kind, answer Answer) []reply {
	switch {
	case kind == Prompt:
		return []reply{{Continue: true}}
	case kind == PreTool && answer.Block != "":
		return []reply{{Permission: "deny", UserMessage: answer.Block, AgentMessage: answer.Block}}
	}
	return []reply{{Followup: answer.Block}}
}

// OpenCode has no command hooks. flow's plugin calls the hook, with Claude's keys.
var OpenCode = &Host{
	Name: "opencode", Title: "OpenCode", DefaultTimeout: 24 * time.Hour, encode: encodeDecision,
	Events: map[Kind]string{Prompt: "chat.message", Stop: "session.idle", SubtaskStop: "subtask.idle", PreTool: "tool.execute.before", PostTool: "tool.execute.after"},
}
