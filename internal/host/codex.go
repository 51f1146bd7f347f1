package host

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lazy"
)

// Codex is the Codex CLI. Its protocol is Claude's, but it ignores an answer that has any other key.
var Codex = &Host{
	Name: "codex", Title: "Codex", DefaultTimeout: 10 * time.Minute,
	Variables: []string{"CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
	Events:    Claude.Events, decode: decodeClaude, Encode: encodeClaude,
	TakesContext: []Kind{Prompt, PostTool}, TellsBetweenStops: true,
	Settings: Settings{
		File: ".codex/hooks.json", Switches: []string{".codex/config.toml"}, FromMainCheckout: true,
		Personal: func() []string {
			return append([]string{inCodexSystem("config.toml")}, inHome("CODEX_HOME", ".codex", "hooks.json", "config.toml")...)
		},
		Managed: func() []string {
			return []string{inCodexSystem("managed_config.toml"), inCodexSystem("requirements.toml")}
		},
		Signs: []string{".codex"}, Programs: []string{"codex"},
		Grouped: true, NewEntry: newCodexEntry, ReadEntry: readEntry[codexEntry], Off: codexOff, Approved: codexHasApproved,
		Approval: "asks you to trust this folder and to approve each hook when it next starts. Until then it skips them in silence",
	},
	isRow: isCodexRow, readRow: readCodex,
	CLI: &CLI{Arguments: codexArguments, State: []string{"$CODEX_HOME/|~/.codex/"}, read: readCodexOutput},
}

func inCodexSystem(name string) string {
	return inSystem("/etc/codex", "/etc/codex", `${ProgramData}\OpenAI\Codex`, name)
}

type codexEntry struct {
	claudeEntry
	Windows string `json:"commandWindows,omitempty"`
}

func newCodexEntry(c Call) Entry {
	return codexEntry{claudeEntry{Type: "command", Command: c.sh(), Timeout: c.Timeout.Seconds()}, c.powerShell()}
}

func (e codexEntry) Hook() Hook {
	hook := e.claudeEntry.Hook()
	hook.PowerShell = e.Windows
	return hook
}

func codexOff(files []File, hook Installed) *Switch {
	for _, file := range inScope(files, Personal) {
		if codexState(file, hook).is("enabled", "false") {
			return &Switch{file.Path, "enabled = false under hooks.state"}
		}
		project := file.object("projects").object(filepath.Dir(filepath.Dir(hook.In.Path)))
		if hook.In.Scope == Project && project.text("trust_level") == "untrusted" {
			return &Switch{file.Path, `trust_level = "untrusted"`}
		}
	}
	// The feature has an older name, which the newer overrides.
	feature := "codex_hooks"
	if slices.ContainsFunc(files, func(file File) bool { return file.at("features", "hooks") != nil }) {
		feature = "hooks"
	}
	return cmp.Or(switchedBy(files, false, "features."+feature, "features", feature), onlyManaged(files, hook, "allow_managed_hooks_only"))
}

var codexEventKeys = map[Kind]string{
	Prompt: "user_prompt_submit", Stop: "stop", SubtaskStop: "subagent_stop", PreTool: "pre_tool_use", PostTool: "post_tool_use",
}

// codexState is what the person has decided about a hook, which Codex knows by its place.
func codexState(file File, hook Installed) Object {
	place := fmt.Sprintf(":%s:%d:%d", codexEventKeys[hook.Kind], hook.Group, hook.Index)
	for key, state := range file.object("hooks").object("state") {
		if path, found := strings.CutSuffix(key, place); found && disk.SameFile(path, hook.In.Path) {
			return unmarshal[Object](state)
		}
	}
	return nil
}

func codexHasApproved(files []File, hook Installed) bool {
	return hook.In.Scope == Managed || slices.ContainsFunc(inScope(files, Personal), func(file File) bool {
		return codexState(file, hook).text("trusted_hash") == codexHash(hook)
	})
}

// codexHash is the digest by which Codex notices that a hook has changed since it was approved.
func codexHash(hook Installed) string {
	entry := map[string]any{"type": "command", "command": hook.Line, "async": hook.Async, "timeout": cmp.Or(hook.Timeout.Seconds(), 600)}
	if runtime.GOOS == "windows" {
		entry["command"] = cmp.Or(hook.PowerShell, hook.Line)
	}
	if status := hook.Keys["statusMessage"]; status != nil {
		entry["statusMessage"] = status
	}
	identity := map[string]any{"event_name": codexEventKeys[hook.Kind], "hooks": []any{entry}}
	if hook.Matcher != "" && hook.Kind != Prompt && hook.Kind != Stop {
		identity["matcher"] = hook.Matcher
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(identity) // It was read from JSON.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

func codexArguments(i Invocation) []string {
	sandbox, last := "workspace-write", []string{"-"}
	if i.Confined {
		// Its own sandbox mounts file systems, which Landlock forbids.
		sandbox = "danger-full-access"
	}
	if i.Session != "" {
		last = []string{"resume", i.Session, "-"}
	}
	return slices.Concat([]string{"exec", "--json", "--sandbox", sandbox}, i.Extra, last)
}

type codexRow struct {
	Type, Timestamp string
	Payload         struct {
		Type, Role, Name, Model string
		CallID                  string `json:"call_id"`
		Arguments, Input        string
		Content, Output, Action json.RawMessage
		Item                    struct{ ID, Status string }
		Info                    struct {
			Last *codexUsage `json:"last_token_usage"`
		}
	}
}

// A codexUsage converts to an [evidence.Usage].
type codexUsage struct {
	InputTokens      int      `json:"input_tokens"`
	OutputTokens     int      `json:"output_tokens"`
	CacheReadTokens  int      `json:"cached_input_tokens"`
	CacheWriteTokens int      `json:"cache_write_input_tokens"`
	ReasoningTokens  int      `json:"reasoning_output_tokens"`
	CostUSD          *float64 `json:"-"`
}

var codexExit = lazy.Regexp(`(?m)^(?:Process exited with code|Exit code:) (-?\d+)|"exit_code":\s*(-?\d+)`)

func isCodexRow(row Object) bool { return row.has("payload") && row.text("type") != "" }

func readCodex(b *builder, data []byte) {
	row := decodeRow[codexRow](b, data)
	b.at(row.Timestamp)
	item := row.Payload
	switch row.Type + "/" + item.Type {
	case "turn_context/", "token_usage_record/":
		b.model = cmp.Or(item.Model, b.model)
		if reply := lastModelCall(b); reply != nil {
			reply.Name = cmp.Or(reply.Name, b.model)
		}
	case "event_msg/token_count":
		if reply, used := lastModelCall(b), item.Info.Last; reply != nil && used != nil && reply.Usage == nil {
			reply.Usage = new(evidence.Usage(*used))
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

func lastModelCall(b *builder) *evidence.ModelCall {
	for _, event := range slices.Backward(b.Events) {
		if event.Type == evidence.EventModelEnd {
			return event.Model
		}
	}
	return nil
}

type codexOutput struct {
	Type   string
	Thread string `json:"thread_id"`
	Error  words
	Item   struct {
		ID, Type, Text, Status, Command, Server, Tool, Query string
		Output                                               string `json:"aggregated_output"`
		Changes, Arguments                                   json.RawMessage
		Result, Error                                        words
	}
	Usage codexUsage
}

func readCodexOutput(s *Stream, line []byte) {
	row := unmarshal[codexOutput](line)
	s.sawSession(row.Thread)
	switch item := row.Item; {
	case row.Type == "turn.completed":
		s.finished = true
		s.usedInAll(evidence.Usage(row.Usage))
	case row.Type == "turn.failed":
		s.outcome.Failure = string(row.Error)
	case item.Type == "agent_message" && row.Type == "item.completed":
		s.say(item.Text)
	case item.Type == "command_execution", item.Type == "file_change", item.Type == "mcp_tool_call", item.Type == "web_search":
		arguments := item.Arguments
		if arguments == nil {
			arguments, _ = json.Marshal(struct {
				Command string          `json:"command,omitempty"`
				Query   string          `json:"query,omitempty"`
				Changes json.RawMessage `json:"changes,omitempty"`
			}{item.Command, item.Query, item.Changes})
		}
		if s.startTool(item.ID, cmp.Or(item.Tool, item.Type), arguments); row.Type == "item.completed" {
			s.endTool(item.ID, cmp.Or(item.Output, string(item.Result), string(item.Error)), item.Status == "failed", item.Status == "declined")
		}
	}
}
