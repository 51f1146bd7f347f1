package host

import (
	"cmp"
	"strings"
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
		File: ".cursor/hooks.json", Personal: func() []string { return inHome("", ".cursor", "hooks.json") }, withPayload: cursorLine,
		Signs: []string{".cursor", ".cursorrules"}, Programs: []string{"cursor", "cursor-agent"},
		Versioned: true, NewEntry: newCursorEntry, ReadEntry: readEntry[cursorEntry],
		Off:      func(_ []File, hook Installed) *Switch { return allHooksOff(hook.In) },
		Approval: "runs hooks only in a workspace that you trust. Support is experimental: it follows Cursor's documentation",
	},
}

func decodeCursor(kind Kind, p Object) Event {
	e := decodeClaude(kind, p)
	e.Session, e.Retry = cmp.Or(p.text("conversation_id"), e.Session), e.Retry || unmarshal[int](p["loop_count"]) > 0
	if e.Dirs == nil {
		e.Dirs = unmarshal[[]string](p["workspace_roots"])
	}
	for i, dir := range e.Dirs {
		// On Windows it sends the path of a URL, /c:/project.
		if rest, _ := strings.CutPrefix(dir, "/"); windowsPath().MatchString(rest) {
			e.Dirs[i] = strings.ToUpper(rest[:1]) + rest[1:]
		}
	}
	e.takeMessage(p, "text")
	e.takeMessage(p, "summary")
	// A turn that was cancelled must stay so.
	if cmp.Or(p.text("status"), "completed") != "completed" && e.Kind == Stop {
		e.Kind = Interrupt
	} else if cmp.Or(p.text("status"), "completed") != "completed" {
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

func cursorLine(line, payload string, inPowerShell bool) string {
	if inPowerShell {
		return "$OutputEncoding = [Text.Encoding]::UTF8; " + quoteForPowerShell(payload) + " | & { $input | " + line + " }"
	}
	return line + " <<'CURSOR_HOOK_EOF'\n" + payload + "\nCURSOR_HOOK_EOF"
}

type cursorEntry struct {
	claudeEntry
	LoopLimit int `json:"loop_limit,omitempty"`
}

func newCursorEntry(c Call) Entry {
	e := cursorEntry{claudeEntry: claudeEntry{Command: c.either(), Timeout: c.Timeout.Seconds()}}
	if c.Kind == Stop {
		// A question about unrun lines and a late result count too.
		e.LoopLimit = max(10, c.Blocks+2)
	}
	return e
}
