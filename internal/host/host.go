// Package host holds all that flow knows of each agent program, in one file for each: its hook protocol, its
// settings, its conversation files and how to run it.
package host

import (
	"fmt"
	"strings"
	"time"
)

// A Host is one agent program.
type Host struct {
	Name, Title string
	// Variables are set in the commands that its agent runs.
	Variables []string
	// Events maps kinds to the host's names for them.
	Events map[Kind]string
	// DefaultTimeout is what the host allows a hook whose entry sets none.
	DefaultTimeout time.Duration
	// MaxBlocks is how many blocks in a row it heeds, or 0 if there is no limit.
	MaxBlocks int
	// JoinsReplies says that the stop event's message is every reply since the prompt.
	JoinsReplies bool
	// LogsNotices says that its protocol has no place for a notice, but that it keeps a hook's stderr.
	LogsNotices bool
	// TakesContext lists the events whose answer can add to what the agent reads. TellsBetweenStops says that they can carry a notice.
	TakesContext      []Kind
	TellsBetweenStops bool
	Waking            Waking
	Settings          Settings
	// Encode returns all that the hook prints.
	Encode func(Kind, Answer) []byte
	// CLI is nil for a host that flow cannot run.
	CLI *CLI

	// sent knows its payloads under any host's settings. imitates is asked next, for a payload in the form of the route's own.
	sent     func(payload Object) bool
	imitates func(route *Host, payload Object) bool
	// decode gets no kind if the event has no name. It may then leave the kind to [Parse].
	decode func(kind Kind, payload Object) Event
	// isRow and readRow are nil for a host whose conversation files flow cannot read.
	isRow   func(Object) bool
	readRow func(*builder, []byte)
}

// A Waking is how a host lets flow start an agent that has stopped. Most have none.
type Waking int

// The ways of waking.
const (
	// ByStatus is a second stop hook that the host does not wait for. Its exit status wakes the agent with its stderr.
	ByStatus Waking = iota + 1
	// ByPlugin is a second call from flow's plugin, which is answered as a stop is.
	ByPlugin
)

// RunVariables tell a hook that `flow run` is driving the agent. Under GitHub Actions, Gemini passes on only the second.
var RunVariables = []string{"FLOW_RUN_ID", "GEMINI_CLI_FLOW_RUN_ID"}

// All lists the hosts. Those with a CLI are looked for in this order.
func All() []*Host { return []*Host{Claude, Codex, Gemini, Copilot, Cursor, OpenCode} }

// Names lists the names of all hosts.
func Names() []string { return namesOf(func(*Host) bool { return true }) }

// CLINames lists the names of the hosts that have a CLI.
func CLINames() []string { return namesOf(func(h *Host) bool { return h.CLI != nil }) }

func namesOf(wanted func(*Host) bool) (names []string) {
	for _, h := range All() {
		if wanted(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

// Named finds a host.
func Named(name string) (*Host, error) {
	for _, h := range All() {
		if strings.EqualFold(h.Name, strings.TrimSpace(name)) {
			return h, nil
		}
	}
	return nil, fmt.Errorf("unknown host %q; use one of: %s, git", name, strings.Join(Names(), ", "))
}

// A CLI says how to have a host take a turn without a person. It gets its prompt on standard input.
type CLI struct {
	Arguments func(Invocation) []string
	Env       []string
	// State lists where it keeps its sessions and its sign-in. A closing slash marks a folder to make.
	State []string
	// read reads a row of its output, and ReadUsage the usage file of a CLI that writes one.
	read, ReadUsage func(*Stream, []byte)
}

// An Invocation is what varies in a CLI's arguments.
type Invocation struct {
	Session, UsageFile string
	// Confined means that flow confines the CLI.
	Confined bool
	Extra    []string
}

// resume returns the flag that continues the session, if there is one.
func (i Invocation) resume(flag string) []string {
	if i.Session == "" {
		return nil
	}
	return []string{flag + "=" + i.Session}
}
