package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/lazy"
)

// The built-in roles.
const (
	RoleExplorer = "explorer"
	RolePlanner  = "planner"
	RoleExecutor = "executor"
	RoleVerifier = "verifier"
	RoleReviewer = "reviewer"
	RoleRouter   = "router"
)

// BuiltinRoles lists the roles that need no entry under `roles:`.
func BuiltinRoles() []string {
	return []string{RoleExplorer, RolePlanner, RoleExecutor, RoleVerifier, RoleReviewer, RoleRouter}
}

// Team holds the roles, stages, rules and tools of a run.
type Team struct {
	Roles map[string]Role `yaml:"roles"`
	// Stages before the executor run once; those after it check each attempt, side by side.
	Stages []string     `yaml:"stages"`
	Router *Router      `yaml:"router"`
	Rules  []Rule       `yaml:"rules"`
	Tools  []Tool       `yaml:"tools"`
	Checks []ReplyCheck `yaml:"checks"`
	Budget Budget       `yaml:"budget"`
}

// A Role adjusts a built-in role or adds one.
type Role struct {
	// Prompt and PromptFile replace the role's prompt; Instructions add to it.
	Prompt       string `yaml:"prompt"`
	PromptFile   string `yaml:"prompt_file"`
	Instructions string `yaml:"instructions"`
	// Description tells the router what a specialist is for.
	Description string `yaml:"description"`
	Model       string `yaml:"model"`
	// Tools is nil for the role's usual ones.
	Tools    []string   `yaml:"tools"`
	Output   JSONSchema `yaml:"output"`
	MaxSteps int        `yaml:"max_steps"`
}

func (r *Role) validate() error {
	if r.Prompt != "" && r.PromptFile != "" {
		return invalid("prompt_file", "give prompt or prompt_file, not both")
	} else if r.MaxSteps < 0 {
		return invalid("max_steps", "max_steps must be 1 or more")
	}
	return nil
}

// A JSONSchema is a schema written in YAML and kept as JSON.
type JSONSchema json.RawMessage

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *JSONSchema) UnmarshalYAML(node *yaml.Node) error {
	var schema map[string]any
	if node.Decode(&schema) != nil || schema == nil {
		return invalid("", "write a JSON Schema here, such as {type: object, properties: {name: {type: string}}}")
	}
	var err error
	*s, err = json.Marshal(schema)
	return err
}

// A Router picks the specialist who does the work in the executor's place.
type Router struct {
	Specialists []string `yaml:"specialists"`
	// MaxHops limits the hand-offs of one attempt, the router's own included.
	MaxHops int `yaml:"max_hops"`
}

func (r *Router) validate() error {
	if len(r.Specialists) == 0 {
		return invalid("specialists", "the router has no specialists; list roles from `roles:` under `specialists:`")
	} else if r.MaxHops < 0 {
		return invalid("max_hops", "max_hops must be 1 or more")
	}
	r.MaxHops = cmp.Or(r.MaxHops, 3)
	return nil
}

// A Rule acts while a recorded fact holds.
type Rule struct {
	When Condition `yaml:"when"`
	// Roles is empty for those who do the work.
	Roles    []string    `yaml:"roles"`
	Instruct string      `yaml:"instruct"`
	Unlock   []string    `yaml:"unlock"`
	Annotate *Annotation `yaml:"annotate"`
	// Safety rules come last, and apply when their condition cannot be evaluated.
	Safety bool `yaml:"safety"`
}

// A Condition holds when all of its parts do.
type Condition struct {
	// GateFailed is a gate's name, or "*" for any.
	GateFailed string   `yaml:"gate_failed"`
	Touched    []string `yaml:"touched"`
	// Attempt holds from that attempt on.
	Attempt int `yaml:"attempt"`
}

func (c *Condition) validate() error { return validGlobs("touched", c.Touched) }

// An Annotation is added to a tool's results.
type Annotation struct {
	Tool string `yaml:"tool"`
	Text string `yaml:"text"`
}

func (r *Rule) validate() error {
	switch {
	case r.Instruct == "" && len(r.Unlock) == 0 && r.Annotate == nil:
		return invalid("when", "this rule does nothing; add instruct, unlock or annotate")
	case r.Annotate != nil && (r.Annotate.Tool == "" || r.Annotate.Text == ""):
		return invalid("annotate", "annotate needs both tool and text")
	case r.Safety && len(r.Unlock) > 0:
		return invalid("unlock", "a safety rule also applies when in doubt, so it cannot unlock a tool; use a rule of its own")
	}
	return nil
}

// A Tool is a command that roles may use.
type Tool struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Run gets the arguments as JSON on stdin, and each as FLOW_ARG_NAME.
	Run        string            `yaml:"run"`
	Parameters JSONSchema        `yaml:"parameters"`
	Env        map[string]string `yaml:"env"`
	// Roles is empty for those who do the work.
	Roles   []string      `yaml:"roles"`
	Timeout time.Duration `yaml:"timeout"`
}

var toolName = lazy.Regexp(`^[A-Za-z][\w-]{0,39}$`)

func (t *Tool) validate() error {
	if !toolName().MatchString(t.Name) {
		return invalid("name", "a tool needs a name of up to 40 letters, digits, _ and -")
	} else if t.Run == "" {
		return invalid("name", "tool %q has no command; add a line such as `run: ./scripts/seed.sh`", t.Name)
	}
	return nil
}

// A ReplyCheck is a command that scores or flags each reply of a model.
type ReplyCheck struct {
	Name string `yaml:"name"`
	Run  string `yaml:"run"`
	// Roles is empty for all.
	Roles []string `yaml:"roles"`
	// Block sends a flagged reply back, with none of its calls run.
	Block   bool          `yaml:"block"`
	Timeout time.Duration `yaml:"timeout"`
}

func (c *ReplyCheck) validate() error {
	if c.Name == "" || c.Run == "" {
		return invalid("name", "a check needs a name and a `run:` command")
	}
	return nil
}

// A Budget limits a whole run. Zero means no limit.
type Budget struct {
	Tokens  int           `yaml:"tokens"`
	CostUSD float64       `yaml:"cost_usd"`
	Time    time.Duration `yaml:"time"`
	Steps   int           `yaml:"steps"`
}

func (b *Budget) validate() error {
	if b.Tokens < 0 || b.Steps < 0 || !(b.CostUSD >= 0) {
		return invalid("", "a budget cannot be negative; leave out what has no limit")
	}
	return nil
}

func (t *Team) validate() error {
	err := cmp.Or(t.validateRoles(), t.known("stages", -1, t.Stages), t.validateStages())
	for i, rule := range t.Rules {
		err = cmp.Or(err, t.known("rules", i, rule.Roles))
	}
	for i, tool := range t.Tools {
		if slices.ContainsFunc(t.Tools[:i], func(other Tool) bool { return other.Name == tool.Name }) {
			err = cmp.Or(err, invalidItem("tools", i, "two tools are named %q; rename one", tool.Name))
		}
		err = cmp.Or(err, t.known("tools", i, tool.Roles))
	}
	for i, check := range t.Checks {
		err = cmp.Or(err, t.known("checks", i, check.Roles))
	}
	return err
}

func (t *Team) validateRoles() error {
	for _, name := range slices.Sorted(maps.Keys(t.Roles)) {
		role := t.Roles[name]
		delete(t.Roles, name)
		name = strings.ToLower(strings.TrimSpace(name))
		t.Roles[name] = role
		if !toolName().MatchString(name) {
			return invalid("roles", "%q cannot name a role; use up to 40 letters, digits, _ and -", name)
		} else if !slices.Contains(BuiltinRoles(), name) && role.Prompt+role.PromptFile+role.Instructions == "" {
			return invalid("roles", "role %q is not built in, so it needs a prompt; the built-in ones are: %s", name, strings.Join(BuiltinRoles(), ", "))
		}
	}
	if t.Router == nil {
		return nil
	}
	if err := t.known("router", -1, t.Router.Specialists); err != nil {
		return err
	}
	for _, name := range t.Router.Specialists {
		if name != RoleExecutor && (slices.Contains(BuiltinRoles(), name) || slices.Contains(t.Stages, name)) {
			return invalid("router", "%s is a read-only stage and cannot be a specialist; add a role of your own under `roles:`", name)
		}
	}
	return nil
}

func (t *Team) validateStages() error {
	for i, stage := range t.Stages {
		if stage == RoleRouter {
			return invalidItem("stages", i, "the router acts in the executor's stage; write `executor` here")
		} else if slices.Contains(t.Stages[:i], stage) {
			return invalidItem("stages", i, "%s is listed twice; keep one", stage)
		}
	}
	if t.Stages != nil && !slices.Contains(t.Stages, RoleExecutor) {
		return invalid("stages", "stages must include executor, or nobody does the work")
	}
	return nil
}

// known lower-cases role names and checks that each exists.
func (t *Team) known(key string, item int, names []string) error {
	all := append(BuiltinRoles(), slices.Sorted(maps.Keys(t.Roles))...)
	for i := range names {
		if names[i] = strings.ToLower(names[i]); !slices.Contains(all, names[i]) {
			return invalidItem(key, item, "there is no role %q; add it under `roles:`, or use one of: %s", names[i], strings.Join(BuiltinRoles(), ", "))
		}
	}
	return nil
}
