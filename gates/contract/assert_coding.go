package contract

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/gates/contract/internal/activity"
	"github.com/flow/flow/gates/contract/internal/pattern"
	"github.com/flow/flow/internal/jsonv"
)

// An argumentPattern is held against one argument, or against them all if key is "".
type argumentPattern struct {
	key string
	pattern.Pattern
}

func notCalledWith(tool selector, entry jsonv.Value) (check, error) {
	sources := entry.Get("schema")
	if sources.Kind != jsonv.Object && !sources.Absent() {
		return nil, errors.New("the `schema` of not_called_with maps arguments to patterns, such as {path: '\\.env$'}")
	}
	if anywhere := entry.Get("value"); !anywhere.Absent() {
		sources.Items = append(slices.Clip(sources.Items), anywhere.As(""))
	}
	var patterns []argumentPattern
	for _, source := range sources.Items {
		if source.Absent() || source.Structured() {
			return nil, fmt.Errorf("not_called_with takes patterns, not %s; put it in single quotes", source.Repr())
		}
		compiled, err := pattern.Compile(source.Display())
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, argumentPattern{source.Key, compiled})
	}
	if patterns == nil {
		return nil, errors.New("not_called_with needs a pattern as its `value`, or patterns for arguments under `schema`")
	}
	return forbid(func(c Call) (found bool, err error) {
		found = tool.matches(c)
		for i := 0; i < len(patterns) && found; i++ {
			found, err = patterns[i].matches(c)
		}
		return found, err
	}), nil
}

func (p argumentPattern) matches(c Call) (bool, error) {
	arguments := c.arguments()
	candidates := arguments.Strings()
	if script, isShell := activity.Command(c.Function, arguments); p.key != "" {
		given := arguments.Get(p.key)
		if given.Absent() {
			return false, nil
		}
		candidates = append(given.Strings(), given.Display())
	} else if isShell && script != "" {
		// A shell call's description is prose about the command, and is left out.
		candidates = []string{script}
		for _, step := range activity.Steps(c.Function, arguments) {
			candidates = append(candidates, step.Command)
		}
	}
	for _, candidate := range candidates {
		if found, err := p.Search(candidate); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func calledInOrder(entry jsonv.Value) (check, error) {
	var order []selector
	for _, name := range entry.Get("value").Elements() {
		tool, err := selectTool(name.TextOr(""))
		if err != nil {
			return nil, err
		}
		order = append(order, tool)
	}
	if order == nil {
		return nil, errors.New("called_in_order needs a list of tools as its `value`")
	}
	return func(c *Cassette) error {
		next, reached := 0, 0
		for position, call := range c.calls() {
			if order[next].matches(call) {
				if next, reached = next+1, position; next == len(order) {
					return nil
				}
			}
		}
		if next == 0 {
			return fmt.Errorf("%s was never called", order[0].name)
		}
		return fmt.Errorf("%s was not called after %s in turn %d", order[next].name, order[next-1].name, reached)
	}, nil
}

func calledBefore(first selector, name jsonv.Value) (check, error) {
	if name.Kind != jsonv.String {
		return nil, errors.New("called_before needs the later tool as its `value`")
	}
	second, err := selectTool(name.Text)
	return func(c *Cassette) error {
		for position, call := range c.calls() {
			if first.matches(call) {
				return nil
			} else if second.matches(call) {
				return fmt.Errorf("turn %d calls %s before any call to %s", position, call, first.name)
			}
		}
		return nil
	}, err
}

func testsAfterLastEdit(entry jsonv.Value) (check, error) {
	isTest := func(_ Call, step activity.Step) (bool, error) { return step.Tests, nil }
	if source := entry.Get("value"); !source.Absent() {
		command, err := pattern.Compile(source.Display())
		if err != nil {
			return nil, err
		}
		isTest = func(call Call, step activity.Step) (bool, error) {
			if step.Command == "" {
				return command.Search(call.Function)
			}
			return command.Search(step.Command)
		}
	}
	editors := names(entry.Get("tools"))
	return func(c *Cassette) (untested error) {
		for position, call := range c.calls() {
			if call.Denied {
				continue
			}
			for _, step := range activity.Steps(call.Function, call.arguments()) {
				// An editor that failed changed nothing; a script that failed may have.
				if edits := step.Edits || slices.Contains(editors, call.Function); edits && (step.Command != "" || !call.Failed) {
					untested = fmt.Errorf("no tests ran after the last edit, in turn %d: %s", position, call)
				} else if tests, err := isTest(call, step); err != nil {
					return err
				} else if tests {
					untested = nil
				}
			}
		}
		return untested
	}, nil
}
