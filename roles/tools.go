package roles

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/internal/toolbox"
)

// A Tool is a Go function that a model can call.
type Tool struct {
	// Roles may use the tool in a run. If it is empty, those who do the work may.
	Roles []string

	tool loop.Tool
}

// NewTool makes a tool whose arguments are the struct In. Its `json` tags name the arguments, those
// without omitempty are required, and a `jsonschema` tag describes one. Arguments are validated
// before run is called, and an error from run is shown to the model. NewTool panics if In is not
// a struct with a JSON form.
func NewTool[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	return Tool{tool: loop.Typed(name, description, func(ctx context.Context, in In) (loop.Result, error) {
		text, err := run(ctx, in)
		return loop.Result{Text: text}, err
	})}
}

// meantFor reports whether a tool or a rule with these roles applies to this turn.
func (t *activeTurn) meantFor(roles []string) bool {
	return slices.Contains(roles, t.Role) || len(roles) == 0 && t.Duty == Work
}

// tools returns what the role is offered, and what a rule may unlock for it later.
func (t *activeTurn) tools(ctx context.Context) (offered, locked []loop.Tool, err error) {
	listed := t.config.Team.Roles[t.Role].Tools
	add := func(tool loop.Tool, usual bool) {
		switch {
		case slices.ContainsFunc(t.config.Team.Rules, func(r config.Rule) bool { return t.meantFor(r.Roles) && slices.Contains(r.Unlock, tool.Name) }):
			locked = append(locked, tool)
		case slices.Contains(listed, tool.Name), listed == nil && usual:
			offered = append(offered, tool)
		}
	}
	for _, tool := range t.box.Reading() {
		add(tool, true)
	}
	if t.Duty == Work {
		for _, tool := range t.box.Editing() {
			add(tool, true)
		}
	}
	add(t.box.Command(), t.Duty == Work || t.Role == config.RoleVerifier)
	for _, spec := range t.config.Team.Tools {
		tool, err := t.box.Declared(spec)
		if err != nil {
			return nil, nil, fmt.Errorf("flow.yml: %w", err)
		}
		add(tool, t.meantFor(spec.Roles))
	}
	for _, tool := range t.settings.Tools {
		add(tool.tool, t.meantFor(tool.Roles))
	}
	if err := t.connectedTools(ctx, add); err != nil {
		return nil, nil, err
	}
	if len(locked) > 0 {
		offered = append(offered, loop.Dispatcher())
	}
	controls, err := t.controls()
	return append(offered, controls...), locked, err
}

// checkToolNames refuses two tools of one name, and a name in flow.yml that no tool has.
func (t *Team) checkToolNames() error {
	var box toolbox.Box
	names := []string{reportTool, "give_up", "ask_user", "hand_off", rankedSearch}
	for _, tool := range slices.Concat(box.Reading(), box.Editing(), []loop.Tool{box.Command(), loop.Dispatcher()}) {
		names = append(names, tool.Name)
	}
	var added, used []string
	for _, spec := range t.config.Team.Tools {
		if _, err := box.Declared(spec); err != nil {
			return fmt.Errorf("flow.yml: %w", err)
		}
		added = append(added, spec.Name)
	}
	for _, tool := range t.settings.Tools {
		added = append(added, tool.tool.Name)
	}
	for _, name := range added {
		if slices.Contains(names, name) {
			return fmt.Errorf("there is already a tool named %q; rename yours", name)
		}
		names = append(names, name)
	}
	for _, role := range t.config.Team.Roles {
		used = append(used, role.Tools...)
	}
	for _, rule := range t.config.Team.Rules {
		if used = append(used, rule.Unlock...); rule.Annotate != nil {
			used = append(used, rule.Annotate.Tool)
		}
	}
	for _, name := range used {
		if !slices.Contains(names, name) && !t.isConnected(name) {
			return fmt.Errorf("flow.yml: there is no tool %q; add it under `tools:`, or use one of: %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}
