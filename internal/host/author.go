package host

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// An Author is who a prompt comes from. Hosts send their own notices through the prompt event too.
type Author int

// The authors.
const (
	Person Author = iota
	// Machine is the host or another agent: a sub-agent's report, or the end of a background command.
	Machine
	// Schedule is a timer, which the agent itself may have set.
	Schedule
)

// machineText starts what a host wraps around words that are not the person's.
var machineText = lazy.Regexp(`(?m)^\s*(?:<(?:(?:task|system|subagent)[-_]notification|(?:teammate|agent|cross-session)-message|channel source)[\s>=]|\[SYSTEM NOTIFICATION)`)

// authorOf goes by the payload's `source`, which a host may leave out, and by the text. It cuts a notice off a person's words.
func authorOf(source, prompt string) (Author, string) {
	notice := machineText().FindStringIndex(prompt)
	switch {
	case strings.HasSuffix(source, "_wakeup"):
		return Schedule, prompt
	case source == "system" || source == "poll_event":
		return Machine, prompt
	case notice == nil:
		return Person, prompt
	case source == "user" && notice[0] > 0:
		return Person, prompt[:notice[0]]
	}
	return Machine, prompt
}

// helpersIn lists the background tasks that may be editing files. A command, such as a server, may run for ever and is not waited for.
func helpersIn(p Object) (ids []string) {
	for _, task := range unmarshal[[]Object](p["background_tasks"]) {
		isCommand := slices.Contains([]string{"shell", "monitor", "MCP task"}, task.text("type"))
		if !isCommand && slices.Contains([]string{"running", "pending"}, task.text("status")) {
			ids = append(ids, task.text("id"))
		}
	}
	return ids
}

func wakeupsIn(p Object) (prompts []string) {
	for _, timer := range unmarshal[[]Object](p["session_crons"]) {
		prompts = append(prompts, timer.text("prompt"))
	}
	return prompts
}
