package host

import (
	"cmp"
	"time"
)

// Cursor follows its documentation, which states no default timeout.
var Cursor = &Host{
	Name: "cursor", Title: "Cursor", DefaultTimeout: time.Minute, Variables: []string{"CURSOR_AGENT"}, LogsNotices: true,
	Events: map[Kind]string{
		Prompt: "beforeSubmitPrompt", Reply: "afterAgentResponse", Stop: "stop", SubtaskStop: "subagentStop",
		PreTool: "preToolUse", PostTool: "postToolUse",
	},
	sent:   func(p Object) bool { return p.text("cursor_version") != "" || p.text("conversation_id") != "" },
	decode: decodeCursor, Encode: encodeCursor,
	Settings: Settings{
		File: ".cursor/hooks.json", Personal: []string{".cursor/hooks.json"},
		Signs: []string{".cursor", ".cursorrules"}, Programs: []string{"cursor", "cursor-agent"},
		Versioned: true, NewEntry: newCursorEntry, ReadEntry: readEntry[cursorEntry], Disabled: disablesAllHooks,
		Approval: "runs hooks only in a workspace that you trust. Support is experimental: it follows Cursor's documentation",
	},
}

func decodeCursor(kind Kind, p Object) Event {
	e := decodeClaude(kind, p)
	e.Session, e.Retry = cmp.Or(p.text("conversation_id"), e.Session), e.Retry || unmarshal[int](p["loop_count"]) > 0
	if e.Dirs == nil {
		e.Dirs = unmarshal[[]string](p["workspace_roots"])
	}
	e.takeMessage(p, "text")
	e.takeMessage(p, "summary")
	// A turn that was cancelled must stay so.
	if cmp.Or(p.text("status"), "completed") != "completed" {
		e.Kind = Ignored
	}
	return e
}

func encodeCursor(kind Kind, answer Answer) []byte {
	switch {
	case kind == Prompt:
		return []byte(`{"continue":true}` + "\n")
	case kind == PreTool && answer.Block != "":
		return reply{"permission": "deny", "user_message": answer.Block, "agent_message": answer.Block}.line()
	}
	return reply{"followup_message": answer.Block}.line()
}

type cursorEntry struct {
	claudeEntry
	LoopLimit int `json:"loop_limit,omitempty"`
}

func newCursorEntry(c Call) Entry {
	e := cursorEntry{claudeEntry: claudeEntry{Command: c.line(), Timeout: c.Timeout.Seconds()}}
	if c.Kind == Stop {
		e.LoopLimit = 10
	}
	return e
}
