package host

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
)

// Gemini is the Gemini CLI.
var Gemini = &Host{
	Name: "gemini", Title: "Gemini CLI", DefaultTimeout: time.Minute, Variables: []string{"GEMINI_CLI"}, JoinsReplies: true,
	Events: geminiEvents, sent: geminiSent, decode: decodeGemini, Encode: encodeGemini,
	TakesContext: []Kind{Prompt, PostTool}, TellsBetweenStops: true,
	Settings: Settings{
		File: ".gemini/settings.json", Personal: geminiPersonal, Managed: func() []string { return []string{geminiSystem()} },
		Signs: []string{".gemini", "GEMINI.md"}, Programs: []string{"gemini"}, Shell: Bash,
		Grouped: true, NewEntry: newGeminiEntry, ReadEntry: readEntry[geminiEntry], Off: geminiOff,
		Approval: "asks whether you trust this folder, and warns once about the new hooks. Start it at the repository's root",
	},
	isRow: isGeminiRow, readRow: readGemini,
	CLI: &CLI{
		Arguments: func(i Invocation) []string {
			return slices.Concat([]string{"--approval-mode", "yolo", "-o", "stream-json"}, i.resume("--resume"), i.Extra)
		},
		Env:   []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		State: []string{"$GEMINI_CLI_HOME/.gemini/|~/.gemini/"},
		read:  readGeminiOutput,
	},
}

var geminiEvents = map[Kind]string{Prompt: "BeforeAgent", Stop: "AfterAgent", PreTool: "BeforeTool", PostTool: "AfterTool"}

// geminiSent is for hooks that were copied from Claude's settings, and still say `flow hook claude`.
func geminiSent(p Object) bool {
	return slices.Contains(slices.Collect(maps.Values(geminiEvents)), p.text("hook_event_name"))
}

func decodeGemini(kind Kind, p Object) Event {
	e := decodeClaude(kind, p)
	e.takeMessage(p, "prompt_response")
	return e
}

func encodeGemini(kind Kind, answer Answer) []byte {
	if kind == PreTool && answer.Block != "" {
		return reply{"decision": "deny", "reason": answer.Block}.line()
	}
	return encodeWithContext(geminiEvents, kind, answer)
}

// A geminiEntry's timeout is in milliseconds.
type geminiEntry struct {
	Name string `json:"name,omitempty"`
	claudeEntry
}

func newGeminiEntry(c Call) Entry {
	return geminiEntry{"flow", claudeEntry{Type: "command", Command: c.either(), Timeout: float64(c.Timeout.Milliseconds())}}
}

func (e geminiEntry) Hook() Hook {
	return Hook{Line: e.Command, Name: e.Name, Timeout: seconds(e.Timeout) / 1000, Async: e.Async}
}

func geminiSystem() string {
	usual := inSystem("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `${ProgramData}\gemini-cli`, "settings.json")
	return cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), usual)
}

func geminiPersonal() []string {
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(geminiSystem()), "system-defaults.json"))
	return append([]string{defaults}, inHome("GEMINI_CLI_HOME", "", ".gemini/settings.json")...)
}

func geminiOff(files []File, hook Installed) *Switch {
	for _, file := range files {
		if slices.Contains(unmarshal[[]string](file.at("hooksConfig", "disabled")), cmp.Or(hook.Name, hook.Line)) {
			return &Switch{file.Path, "hooksConfig.disabled"}
		}
	}
	return switchedBy(files, false, "hooksConfig.enabled", "hooksConfig", "enabled")
}

type geminiRow struct {
	ID, Type, Timestamp, Model string
	Content                    json.RawMessage
	Tokens                     *struct{ Input, Output, Cached, Thoughts int }
	ToolCalls                  []struct {
		ID, Name, Status, Timestamp string
		Args                        json.RawMessage
		Result                      []struct {
			FunctionResponse struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

var geminiFailure = lazy.Regexp(`(?m)^Exit Code: -?[1-9]`)

func isGeminiRow(row Object) bool {
	isMessage := row.has("id") && row.has("content") && (row.text("type") == "user" || row.text("type") == "gemini")
	return isMessage || row.has("projectHash") || row.has("$set")
}

// readGemini reads a row. A message is written again under its id each time it changes.
func readGemini(b *builder, data []byte) {
	row := decodeRow[geminiRow](b, data)
	b.at(row.Timestamp)
	switch words := text(row.Content); {
	case row.Type == "gemini":
		geminiReply(b, row, words)
	case row.Type != "user" || words == "" || strings.HasPrefix(words, "<session_context>"):
	default:
		if at, known := b.positions["user "+row.ID]; known && row.ID != "" && at < len(b.Events) {
			b.Events[at].Text = words
			return
		}
		b.positions["user "+row.ID] = len(b.Events)
		b.prompt(RoleUser, words)
	}
}

func geminiReply(b *builder, row geminiRow, words string) {
	b.model = row.Model
	reply := b.reply("gemini " + cmp.Or(row.ID, row.Timestamp))
	reply.Text = words
	if used := row.Tokens; used != nil {
		reply.Model.Usage = &evidence.Usage{
			InputTokens: used.Input, OutputTokens: used.Output + used.Thoughts, CacheReadTokens: used.Cached, ReasoningTokens: used.Thoughts,
		}
	}
	model := reply.Model
	for _, asked := range row.ToolCalls {
		b.ask(model, asked.ID, asked.Name, asked.Args)
		if asked.Status != "success" && asked.Status != "error" && asked.Status != "cancelled" {
			continue
		}
		result := ""
		for _, part := range asked.Result {
			result = join(result, cmp.Or(part.FunctionResponse.Response.Output, part.FunctionResponse.Response.Error))
		}
		b.at(asked.Timestamp)
		// A command that fails still has the status "success".
		failed := asked.Status != "success" || asked.Name == "run_shell_command" && geminiFailure().MatchString(result)
		b.answer(asked.ID, result, failed).Denied = asked.Status == "cancelled"
	}
}

type geminiOutput struct {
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

func readGeminiOutput(s *Stream, line []byte) {
	row := unmarshal[geminiOutput](line)
	s.sawSession(row.Session)
	switch row.Type {
	case "init":
		s.model = row.Model
	case "message":
		if row.Role == "assistant" {
			s.outcome.Message, s.outcome.Worked = s.outcome.Message+row.Content, true
		}
	case "error":
		// A hook has sent the agent back, so what it said was not its last word.
		s.passOn()
	case "tool_use":
		s.startTool(row.CallID, row.Tool, row.Parameters)
	case "tool_result":
		s.endTool(row.CallID, cmp.Or(row.Output, string(row.Error)), row.Status != "success", false)
	case "result":
		if s.finished = true; row.Status != "success" {
			s.outcome.Failure = cmp.Or(string(row.Error), Unfinished)
		}
		if u := row.Stats; u != nil {
			s.used(evidence.Usage{InputTokens: u.Input, OutputTokens: u.Output, CacheReadTokens: u.Cached})
		}
	}
}
