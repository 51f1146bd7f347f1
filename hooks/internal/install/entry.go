package install

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/textfile"
)

// Options say which hooks to install.
type Options struct {
	// Program is the absolute path of flow.
	Program string
	// Budget is the time that a judgement may take.
	Budget time.Duration
	// Guard and ToolEvents add the hooks before and after each tool call.
	Guard, ToolEvents bool
}

// kinds lists the events to hook, in the order in which they are written.
func (o Options) kinds(h *host.Host) []host.Kind {
	kinds := []host.Kind{host.Prompt, host.Reply, host.Stop, host.SubtaskStop}
	if o.Guard {
		kinds = append(kinds, host.PreTool)
	}
	if o.ToolEvents {
		kinds = append(kinds, host.PostTool)
	}
	return slices.DeleteFunc(kinds, func(kind host.Kind) bool { return h.Events[kind] == "" })
}

// timeout seldom changes, because Codex asks for a new approval when it does.
func (o Options) timeout(kind host.Kind) time.Duration {
	if kind == host.Stop {
		return max(15*time.Minute, o.Budget+time.Minute)
	}
	return time.Minute
}

// invocation names flow so that it is found under a desktop app's short PATH, and also on the
// machine of somebody who shares the settings and keeps flow elsewhere.
func (o Options) invocation() string {
	dir, name := filepath.Split(o.Program)
	switch {
	case runtime.GOOS == "windows":
		return `"` + filepath.ToSlash(o.Program) + `"`
	case name != "flow" || strings.Contains(dir, ":"):
		return plain.Quote(o.Program)
	}
	return "PATH=" + plain.Quote(filepath.Clean(dir)) + `:"$PATH" flow`
}

// An entry is one hook in a settings file, with the keys of every host.
type entry struct {
	Name       string  `json:"name,omitempty"`
	Type       string  `json:"type,omitempty"`
	Command    string  `json:"command,omitempty"`
	Bash       string  `json:"bash,omitempty"`
	PowerShell string  `json:"powershell,omitempty"`
	Timeout    float64 `json:"timeout,omitempty"`
	TimeoutSec float64 `json:"timeoutSec,omitempty"`
	LoopLimit  int     `json:"loop_limit,omitempty"`
	Async      bool    `json:"async,omitempty"`
	Hooks      []entry `json:"hooks,omitempty"`
}

func (o Options) entry(h *host.Host, kind host.Kind) entry {
	l := layoutOf(h)
	// Some hosts take status 2 or 127 for a block, so a flow that is missing or has crashed would trap the agent.
	call, timeout := " hook "+h.Name, float64(o.timeout(kind)/l.timeoutUnit)
	e := entry{Type: "command", Command: o.invocation() + call + " || exit 1", Timeout: timeout}
	switch h {
	case host.Gemini:
		e.Name = "flow"
	case host.Copilot:
		call += " " + h.Events[kind]
		e = entry{Type: "command", Bash: o.invocation() + call + " || exit 1", PowerShell: "flow" + call, TimeoutSec: timeout}
		if kind == host.PreTool {
			// A hook that fails here denies the tool call.
			e.Bash, e.PowerShell = o.invocation()+call+" || exit 0", "try { flow"+call+" } catch {}; exit 0"
		}
	case host.Cursor:
		if e.Type = ""; kind == host.Stop {
			e.LoopLimit = 10
		}
	}
	if l.grouped {
		return entry{Hooks: []entry{e}}
	}
	return e
}

func (e entry) line() string { return cmp.Or(e.Bash, e.Command, e.PowerShell) }

// callsFlow recognises flow's own entries, whatever its path, and those written by hand.
func (e entry) callsFlow(h *host.Host) bool {
	words := strings.Fields(e.line())
	at := slices.Index(words, "hook")
	return at > 0 && at+1 < len(words) && words[at+1] == h.Name && strings.Contains(strings.ToLower(filepath.Base(words[at-1])), "flow")
}

var (
	statusEnding = lazy.Regexp(`\s*\|\|\s*(?:exit \d+|true)\s*$`)
	nextCommand  = lazy.Regexp(`&&|[;|\n]`)
	quotedText   = lazy.Regexp(`\\.|'[^']*'|"[^"]*"`)
)

// onlyCallsFlow is false for a line that somebody has given other commands too, which is not flow's to replace.
func (e entry) onlyCallsFlow(h *host.Host) bool {
	return e.callsFlow(h) && !nextCommand().MatchString(statusEnding().ReplaceAllString(quotedText().ReplaceAllString(e.line(), ""), ""))
}

// A Hook is one of flow's entries that a host will run.
type Hook struct {
	// File is the settings file, and Line the shell command.
	File, Line string
	Kind       host.Kind
	// Timeout is zero if the entry sets none.
	Timeout time.Duration
	// Disabled says that one of the host's files turns all hooks off.
	Disabled bool
}

// maxSettings is the limit for a host's settings file.
const maxSettings = 8 << 20

// Find lists flow's hooks in a host's project and personal settings. An error is about a file that cannot be read.
func Find(root string, h *host.Host) (found []Hook, err error) {
	if h == host.OpenCode {
		return findPlugin(root), nil
	}
	l := layoutOf(h)
	var paths []string
	for _, file := range append([]string{l.file}, l.others...) {
		paths = append(paths, filepath.Join(root, file))
	}
	if home, err := os.UserHomeDir(); err == nil && home != root {
		for _, file := range l.personal {
			paths = append(paths, filepath.Join(home, file))
		}
	}
	disabled := false
	for _, path := range paths {
		settings, readErr := readSettings(path)
		err = cmp.Or(err, readErr)
		disabled, found = disabled || settings.disabled(), append(found, settings.hooks(path, h)...)
	}
	for i := range found {
		found[i].Disabled = disabled
	}
	return found, err
}

type settings struct {
	Hooks           map[string][]entry
	DisableAllHooks bool
	HooksConfig     struct{ Enabled *bool }
}

func (s settings) disabled() bool {
	return s.DisableAllHooks || s.HooksConfig.Enabled != nil && !*s.HooksConfig.Enabled
}

func (s settings) hooks(path string, h *host.Host) (found []Hook) {
	for kind, name := range h.Events {
		for _, outer := range s.Hooks[name] {
			for _, e := range append(outer.Hooks, outer) {
				// The host does not wait for an async hook, and drops its answer.
				if e.callsFlow(h) && !e.Async {
					timeout := time.Duration(cmp.Or(e.TimeoutSec, e.Timeout) * float64(layoutOf(h).timeoutUnit))
					found = append(found, Hook{File: path, Line: e.line(), Kind: kind, Timeout: timeout})
				}
			}
		}
	}
	return found
}

// TakesHooksAway reports whether an edit of one of [Files] removes or alters a hook of flow's, or turns all hooks off.
func TakesHooksAway(path string, before, after []byte) bool {
	if path == File(host.OpenCode) {
		return isPlugin(before)
	}
	old, _ := parseSettings(path, strings.TrimPrefix(string(before), byteOrderMark))
	now, _ := parseSettings(path, strings.TrimPrefix(string(after), byteOrderMark))
	return now.disabled() && !old.disabled() || slices.ContainsFunc(host.All(), func(h *host.Host) bool {
		kept := now.hooks(path, h)
		return slices.ContainsFunc(old.hooks(path, h), func(hook Hook) bool { return !slices.Contains(kept, hook) })
	})
}

func readSettings(path string) (s settings, _ error) {
	if _, err := os.Stat(path); err != nil {
		return s, nil
	}
	text, err := textfile.Read(path, maxSettings)
	if err != nil || strings.TrimSpace(text) == "" {
		return s, err
	}
	return parseSettings(path, text)
}

func parseSettings(path, text string) (s settings, _ error) {
	standard, err := hujson.Standardize([]byte(text))
	if err != nil {
		return s, notJSON(path, err)
	}
	// Of a repeated key hosts read the last, where Go would merge the two.
	var top map[string]json.RawMessage
	_ = json.Unmarshal(standard, &top)
	standard, _ = json.Marshal(top)
	// Keys of other shapes are the host's business.
	_ = json.Unmarshal(standard, &s)
	return s, nil
}

// Timeout is how long caller lets the hook take that route's settings name for an event.
func Timeout(root string, route, caller *host.Host, kind host.Kind) time.Duration {
	if route == host.OpenCode {
		return route.DefaultTimeout
	}
	var timeouts []time.Duration
	found, _ := Find(root, route)
	for _, hook := range found {
		if hook.Kind == kind {
			timeouts = append(timeouts, cmp.Or(max(hook.Timeout, 0), caller.DefaultTimeout))
		}
	}
	if len(timeouts) == 0 {
		return caller.DefaultTimeout
	}
	return slices.Min(timeouts)
}
