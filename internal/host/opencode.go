package host

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
)

// OpenCode has no command hooks. flow's plugin calls the hook, with Claude's keys.
var OpenCode = &Host{
	Name: "opencode", Title: "OpenCode", DefaultTimeout: 24 * time.Hour, Variables: []string{"OPENCODE"},
	Events: map[Kind]string{
		Prompt: "chat.message", Stop: "session.idle", SubtaskStop: "subtask.idle", PreTool: "tool.execute.before", PostTool: "tool.execute.after",
	},
	decode: decodeClaude, Encode: encodeDecision,
	TakesContext: []Kind{Prompt}, TellsBetweenStops: true, Waking: ByPlugin,
	Settings: Settings{
		File: ".opencode/plugins/flow.js", Plugin: openCodePlugin,
		Signs: []string{".opencode", "opencode.json", "opencode.jsonc"}, Programs: []string{"opencode"}, Shell: Sh, GitBash: true,
		Approval: "loads the plugin with no approval. `opencode run` exits before the plugin can send the agent back",
	},
	CLI: &CLI{
		Arguments: openCodeArguments, read: readOpenCodeOutput,
		State: []string{
			"$XDG_DATA_HOME/opencode/|~/.local/share/opencode/", "$XDG_STATE_HOME/opencode/|~/.local/state/opencode/",
			"$XDG_CONFIG_HOME/opencode/|~/.config/opencode/",
		},
	},
}

//go:embed opencode.js
var openCodePlugin string

func openCodeArguments(i Invocation) []string {
	fixed := []string{"run", "--format", "json"}
	if i.Confined {
		// Otherwise its turn ends at the first mention of a path outside the repository, such as /tmp.
		fixed = append(fixed, "--auto")
	}
	return slices.Concat(fixed, i.resume("--session"), i.Extra)
}

type openCodeOutput struct {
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

func readOpenCodeOutput(s *Stream, line []byte) {
	row := unmarshal[openCodeOutput](line)
	s.sawSession(row.SessionID)
	switch part := row.Part; row.Type {
	case "text":
		s.say(part.Text)
	case "tool_use":
		s.startTool(part.CallID, part.Tool, part.State.Input)
		s.endTool(part.CallID, cmp.Or(part.State.Output, part.State.Error), part.State.Status == "error" || part.State.Metadata.Exit != 0, false)
	case "error":
		s.outcome.Failure = cmp.Or(string(row.Error), Unfinished)
	case "step_start":
		s.finished = false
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
		s.used(usage)
		s.finished = part.Reason != "tool-calls" && part.Reason != "length"
	}
}
