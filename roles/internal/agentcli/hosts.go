package agentcli

import "slices"

// An invocation is what varies in a CLI's arguments.
type invocation struct {
	session, usageFile string
	// confined means that flow confines the CLI.
	confined bool
	extra    []string
}

// resume returns the flag that continues the session, if there is one.
func (i invocation) resume(flag string) []string {
	if i.session == "" {
		return nil
	}
	return []string{flag + "=" + i.session}
}

// A host is one CLI. Each takes its prompt on standard input.
type host struct {
	arguments func(invocation) []string
	env       []string
	// state lists where it keeps its sessions and its sign-in. A closing slash marks a folder to make.
	state []string
	read  func(*transcript, []byte)
	// readUsage reads the usage file of a CLI that writes one.
	readUsage func(*transcript, []byte)
}

func hosts() map[string]host {
	return map[string]host{
		"claude": {
			arguments: func(i invocation) []string {
				return slices.Concat([]string{"-p", "--output-format", "stream-json", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "--verbose"}, i.resume("--resume"), i.extra)
			},
			state: []string{"$CLAUDE_CONFIG_DIR/|~/.claude/", "~/.claude.json", "$XDG_STATE_HOME/claude/|~/.local/state/claude/"},
			read:  rows(readClaude),
		},
		"codex": {
			arguments: func(i invocation) []string {
				sandbox, last := "workspace-write", []string{"-"}
				if i.confined {
					// Its own sandbox mounts file systems, which Landlock forbids.
					sandbox = "danger-full-access"
				}
				if i.session != "" {
					last = []string{"resume", i.session, "-"}
				}
				return slices.Concat([]string{"exec", "--json", "--sandbox", sandbox}, i.extra, last)
			},
			state: []string{"$CODEX_HOME/|~/.codex/"},
			read:  rows(readCodex),
		},
		"gemini": {
			arguments: func(i invocation) []string {
				return slices.Concat([]string{"--approval-mode", "yolo", "-o", "stream-json"}, i.resume("--resume"), i.extra)
			},
			env:   []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
			state: []string{"$GEMINI_CLI_HOME/.gemini/|~/.gemini/"},
			read:  rows(readGemini),
		},
		"copilot": {
			arguments: func(i invocation) []string {
				session := i.resume("--resume")
				if session == nil {
					session = []string{"--trust-folder"}
				}
				return slices.Concat([]string{"--allow-all-tools", "--no-ask-user", "--output-format", "json", "--usage-output-file", i.usageFile}, session, i.extra)
			},
			state:     []string{"$COPILOT_HOME/|~/.copilot/", "$XDG_STATE_HOME/copilot/|~/.local/state/copilot/"},
			read:      rows(readCopilot),
			readUsage: rows(readCopilotUsage),
		},
		"opencode": {
			arguments: func(i invocation) []string {
				fixed := []string{"run", "--format", "json"}
				if i.confined {
					// Otherwise its turn ends at the first mention of a path outside the repository, such as /tmp.
					fixed = append(fixed, "--auto")
				}
				return slices.Concat(fixed, i.resume("--session"), i.extra)
			},
			state: []string{"$XDG_DATA_HOME/opencode/|~/.local/share/opencode/", "$XDG_STATE_HOME/opencode/|~/.local/state/opencode/", "$XDG_CONFIG_HOME/opencode/|~/.config/opencode/"},
			read:  rows(readOpenCode),
		},
	}
}
