package setup

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/shell"
)

// replaced are set anew for every gate. The PATH is counted by the folders in it.
const replaced shell.Words = "_ PWD OLDPWD PATH CI TERM COLUMNS LINES PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR GIT_TERMINAL_PROMPT"

// incidental differ between shells, terminals and agents' sessions, and count only for a gate that names them.
var incidental = sync.OnceValue(shell.Words("SHLVL PS1 PS2 PROMPT_COMMAND HIST* LS_COLORS COLORTERM COLORFGBG TERM_* ITERM_* KITTY_* " +
	"WEZTERM_* ALACRITTY_* GHOSTTY_* KONSOLE_* GNOME_TERMINAL_* VTE_VERSION WT_* WINDOWID TMUX* STY WINDOW ZELLIJ* STARSHIP_* ATUIN_* " +
	"SSH_CLIENT SSH_CONNECTION SSH_TTY GPG_TTY XDG_SESSION_* SECURITYSESSIONID XPC_* __CF* INVOCATION_ID JOURNAL_STREAM WSL_INTEROP " +
	"DIRENV_* __MISE_* VSCODE_* CURSOR_* CLAUDECODE CLAUDE_CODE_* CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_PLUGIN_* CLAUDE_PID " +
	"CODEX_THREAD_ID CODEX_SESSION_ID CODEX_CI COPILOT_CLI* COPILOT_PROJECT_DIR COPILOT_AGENT_* GEMINI_CLI* GEMINI_SESSION_ID " +
	"GEMINI_PROJECT_DIR GEMINI_CWD OPENCODE* AI_AGENT COREPACK_ENABLE_AUTO_PIN NoDefaultCurrentDirectoryInExePath TRACEPARENT " +
	"GIT_AUTHOR_DATE GIT_EXEC_PATH FLOW_HOME FLOW_MCP FLOW_RUN_ID FLOW_ATTEMPT FLOW_MODEL FLOW_RECORD").List)

// addVariables keeps salted hashes, never values.
func (t *taking) addVariables(gate config.Gate) {
	add := func(name, value string) { t.Shared["the variable "+name] = hash(t.outputs.Salt, value) }
	for _, pair := range git.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if !replaced.Has(name) && (!eco.MatchName(incidental(), name) || t.words.has(name)) {
			add(name, value)
		}
	}
	add("PATH", strings.Join(pathFolders(), "\x00"))
	for _, name := range slices.Sorted(maps.Keys(gate.Env)) {
		add(name, os.ExpandEnv(gate.Env[name]))
	}
}
