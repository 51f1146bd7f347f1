package config

import (
	"cmp"
	"fmt"
	"slices"
)

// FrontMatter is the YAML at the top of a task.
type FrontMatter struct {
	// Gates and State are this task's acceptance checks, the held-out ones among them.
	Gates         []Gate       `yaml:"gates"`
	State         []StateCheck `yaml:"state"`
	Holdout       []Holdout    `yaml:"holdout"`
	Allow         []Selector   `yaml:"allow"`
	MaxIterations *int         `yaml:"max_iterations"`
	Kind          string       `yaml:"kind"`
	Title         string       `yaml:"title"`
	// Foreign is the text of the keys that are another tool's.
	Foreign string `yaml:"-"`
}

var kinds = []string{"question", "exploration", "review", "trivial", "implementation", "complex"}

// A Holdout is a gate written in place, or the name of one of the task's gates or state checks.
type Holdout struct {
	Gate Gate `yaml:",inline"`
}

const byName = "(named)"

func (h *Holdout) fromString(name string) { h.Gate = Gate{Name: name, Run: byName} }

func (t *FrontMatter) validate() error {
	if err := cmp.Or(validIterations(t.MaxIterations), oneOf("kind", &t.Kind, kinds...)); err != nil {
		return err
	}
	for i, holdout := range t.Holdout {
		gate := holdout.Gate
		if gate.Run != byName {
			gate.Name, gate.Holdout = cmp.Or(gate.Name, fmt.Sprintf("holdout-%d", i+1)), true
			t.Gates = append(t.Gates, gate)
		} else if at := slices.IndexFunc(t.Gates, func(g Gate) bool { return g.Name == gate.Name }); at >= 0 {
			t.Gates[at].Holdout = true
		} else if at := slices.IndexFunc(t.State, func(s StateCheck) bool { return s.Name == gate.Name }); at >= 0 {
			t.State[at].Holdout = true
		} else {
			return invalidItem("holdout", i, "this task has no gate or state check named %q; name one, or write the gate here with `run:`", gate.Name)
		}
	}
	for i := range t.Gates {
		t.Gates[i].Acceptance, t.Gates[i].Source = true, "the task"
	}
	return nameGates(t.Gates)
}

// ParseFrontMatter reads YAML that has offset lines above it in the named file.
func ParseFrontMatter(name, text string, offset int) (front FrontMatter, err error) {
	if err = decode(name, text, offset, &front); err == nil {
		return front, nil
	}
	own, foreign := splitForeign(text)
	front = FrontMatter{Foreign: foreign}
	err = decode(name, own, offset, &front)
	return front, err
}
