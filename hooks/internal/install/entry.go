// Package install puts flow's hooks into the hosts' settings, finds them there, and takes them out again.
package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// Options say which hooks to install.
type Options struct {
	// Program is the absolute path of flow.
	Program string
	// Budget is the time that a judgement may take.
	Budget time.Duration
	// Blocks is how often a turn may be sent back.
	Blocks int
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

func (o Options) entries(h *host.Host, kind host.Kind) []host.Entry {
	call := host.Call{Kind: kind, Event: h.Events[kind], Program: o.Program, Arguments: "hook " + h.Name, Timeout: o.timeout(kind), Blocks: o.Blocks}
	entries := []host.Entry{h.Settings.NewEntry(call)}
	if kind == host.Stop && h.Waking == host.ByStatus {
		call.Waits, call.Timeout = true, background.Limit
		entries = append(entries, h.Settings.NewEntry(call))
	}
	return entries
}

// A group is an element of an event's list that holds entries, in place of being one.
type group[E any] struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []E    `json:"hooks"`
}

// entriesIn returns the entries of a group, and last the element itself.
func entriesIn(h *host.Host, element []byte) (entries []host.Entry) {
	var outer group[json.RawMessage]
	_ = json.Unmarshal(element, &outer)
	for _, data := range append(outer.Hooks, element) {
		entries = append(entries, h.Settings.ReadEntry(data))
	}
	return entries
}

// callsFlow recognises flow's own entries, whatever its path, and those written by hand.
func callsFlow(h *host.Host, line string) bool {
	words := strings.Fields(line)
	for at := 1; at+1 < len(words); at++ {
		if words[at] == "hook" && words[at+1] == h.Name && strings.Contains(strings.ToLower(filepath.Base(words[at-1])), "flow") {
			return true
		}
	}
	return false
}

var (
	statusEnding = lazy.Regexp(`\s*(?:; test \$\? != 1 )?\|\|\s*(?:exit \d+|true|echo \{\})\s*$`)
	nextCommand  = lazy.Regexp(`&&|[;|\n]`)
	quotedText   = lazy.Regexp(`\\.|'[^']*'|"[^"]*"`)
)

// onlyCallsFlow is false for a line that somebody has given other commands too, which is not flow's to replace.
func onlyCallsFlow(h *host.Host, line string) bool {
	line = host.ForSh(line)
	return callsFlow(h, line) && !nextCommand().MatchString(statusEnding().ReplaceAllString(quotedText().ReplaceAllString(line, ""), ""))
}

// pluginSettings take the place of the word SETTINGS in a plugin's source.
type pluginSettings struct {
	Program    string `json:"program"`
	Guard      bool   `json:"guard"`
	ToolEvents bool   `json:"toolEvents"`
}

func isPlugin(content []byte) bool {
	return bytes.HasPrefix(content, []byte("// Written by `flow init`"))
}

func writePlugin(path string, before []byte, h *host.Host, options Options) ([]byte, error) {
	if len(before) > 0 && !isPlugin(before) {
		return nil, fmt.Errorf("%s is not flow's plugin; rename it and try again", path)
	}
	settings, err := json.Marshal(pluginSettings{options.Program, options.Guard, options.ToolEvents})
	return []byte(strings.Replace(h.Settings.Plugin, "SETTINGS", string(settings), 1)), err
}

func findPlugin(root string, h *host.Host) []Hook {
	path := filepath.Join(root, h.Settings.File)
	content, _ := os.ReadFile(path)
	_, rest, _ := bytes.Cut(content, []byte("const settings = "))
	var settings pluginSettings
	if !isPlugin(content) || json.NewDecoder(bytes.NewReader(rest)).Decode(&settings) != nil {
		return nil
	}
	if _, err := os.Stat(settings.Program); err != nil {
		settings.Program = "flow"
	}
	var found []Hook
	for _, kind := range (Options{Guard: settings.Guard, ToolEvents: settings.ToolEvents}).kinds(h) {
		hook := host.Hook{Line: plain.Quote(filepath.ToSlash(settings.Program)) + " hook " + h.Name}
		found = append(found, Hook{Installed: host.Installed{Hook: hook, In: host.File{Path: path}, Kind: kind}})
	}
	return found
}
