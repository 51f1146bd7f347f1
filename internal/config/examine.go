package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// The roles that serve the judge. They are no stages.
const (
	RoleExaminer = "examiner"
	RoleReader   = "reader"
)

// Examine says who writes tests from the task alone, and at which doors.
type Examine struct {
	// With none of these three, the examiner is whoever `flow run` would use.
	Agent   Agent    `yaml:"agent"`
	Model   []string `yaml:"model"`
	Command string   `yaml:"command"`
	// When lists the doors. Without it there is only `flow run`.
	When []string `yaml:"when"`
	// Oracle shows the examiner the diff afterwards, for tests of what the old code did.
	Oracle *bool  `yaml:"oracle"`
	Budget Budget `yaml:"budget"`

	// Switch is `examine: off`.
	Switch string `yaml:"-"`
}

func (e *Examine) fromString(text string) { e.Switch = strings.ToLower(text) }

func (e *Examine) validate() error {
	switch named := len(slices.DeleteFunc([]string{e.Agent.Name, strings.Join(e.Model, ""), e.Command}, func(s string) bool { return s == "" })); {
	case e.Switch == "off" || e.Switch == "false":
		e.When = []string{}
	case e.Switch != "" && e.Switch != "on" && e.Switch != "true":
		return invalid("", "examine cannot be %q; write `examine: off`, or one of `agent:`, `model:` and `command:` under it", e.Switch)
	case named > 1:
		return invalid("", "there can be one examiner; keep one of agent, model and command")
	}
	return validDoors(e.When)
}

// RunsAt reports whether flow.yml asks for an exam at a door.
func (e *Examine) RunsAt(door string) bool {
	return e != nil && (e.When == nil && door == DoorRun || slices.Contains(e.When, door))
}

// Allowed is the budget of one sitting, with its defaults.
func (e Examine) Allowed() Budget {
	b := e.Budget
	b.Steps, b.Tokens, b.Time = cmp.Or(b.Steps, 30), cmp.Or(b.Tokens, 1_000_000), cmp.Or(b.Time, 10*time.Minute)
	return b
}
