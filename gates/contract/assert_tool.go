package contract

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/flow/flow/gates/contract/internal/activity"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/plain"
)

// calls yields every call in order, with the position of its turn.
func (c *Cassette) calls() iter.Seq2[int, Call] {
	return func(yield func(int, Call) bool) {
		for position, turn := range c.Turns {
			for _, call := range turn.Calls {
				if !yield(position, call) {
					return
				}
			}
		}
	}
}

func (c Call) arguments() jsonv.Value {
	if arguments := jsonv.From(c.Arguments); arguments.Kind == jsonv.Object {
		return arguments
	}
	return jsonv.Obj()
}

// String shows the tool and the start of its arguments.
func (c Call) String() string { return c.Function + " " + brief(string(c.arguments().Dumps())) }

// A selector picks calls: by a tool's name, or by what the call does.
type selector struct {
	name    string
	matches func(Call) bool
}

func selectTool(written string) (selector, error) {
	does := func(what func(activity.Step) bool) func(Call) bool {
		return func(c Call) bool { return slices.ContainsFunc(activity.Steps(c.Function, c.arguments()), what) }
	}
	switch written {
	case "kind:any":
		return selector{"a tool", func(Call) bool { return true }}, nil
	case "kind:shell":
		return selector{"a shell", func(c Call) bool { _, is := activity.Command(c.Function, c.arguments()); return is }}, nil
	case "kind:edit":
		return selector{"an edit", does(func(s activity.Step) bool { return s.Edits })}, nil
	case "kind:test":
		return selector{"a test run", does(func(s activity.Step) bool { return s.Tests })}, nil
	}
	name := strings.TrimPrefix(written, "tool:")
	if rest, isCall := strings.CutPrefix(written, "tool_call:"); isCall {
		name, _, _ = strings.Cut(rest, ":")
	} else if strings.HasPrefix(written, "kind:") {
		return selector{}, fmt.Errorf("unknown target %q; use kind:shell, kind:edit, kind:test or kind:any", written)
	}
	if name == "" {
		return selector{}, errors.New("no tool is named; write `target: tool:NAME`")
	}
	return selector{name, func(c Call) bool { return c.Function == name }}, nil
}

func toolAssertion(kind string, entry jsonv.Value) (check, error) {
	tool, err := selectTool(entry.Get("target").TextOr(""))
	if err != nil {
		return nil, err
	}
	switch kind {
	case "not_called":
		return forbid(func(c Call) (bool, error) { return tool.matches(c), nil }), nil
	case "not_called_with":
		return notCalledWith(tool, entry)
	case "called_with":
		return calledWith(tool, entry.Get("schema"))
	case "called_before":
		return calledBefore(tool, entry.Get("value"))
	default:
		return calledCount(tool, entry.Get("value"))
	}
}

// forbid fails at the first call that is picked.
func forbid(picked func(Call) (bool, error)) check {
	return func(c *Cassette) error {
		for position, call := range c.calls() {
			if found, err := picked(call); err != nil {
				return err
			} else if found {
				return fmt.Errorf("turn %d calls %s", position, call)
			}
		}
		return nil
	}
}

func calledWith(tool selector, want jsonv.Value) (check, error) {
	if want.Kind != jsonv.Object {
		return nil, errors.New("called_with needs the expected arguments as a mapping under `schema`")
	}
	return func(c *Cassette) error {
		var others []string
		for _, call := range c.calls() {
			if !tool.matches(call) {
				continue
			}
			given := call.arguments()
			if !slices.ContainsFunc(want.Items, func(wanted jsonv.Value) bool { return !jsonv.PythonEqual(given.Get(wanted.Key), wanted) }) {
				return nil
			}
			others = append(others, given.Repr())
		}
		if others == nil {
			return fmt.Errorf("%s was never called", tool.name)
		}
		return fmt.Errorf("expected a call with %s, found %s", brief(want.Repr()), brief(plain.List(others, 3)))
	}, nil
}

func calledCount(tool selector, times jsonv.Value) (check, error) {
	want, whole := times.Whole()
	if !whole {
		return nil, errors.New("called_count needs a whole number as its `value`")
	}
	return func(c *Cassette) error {
		found := 0
		for _, call := range c.calls() {
			if tool.matches(call) {
				found++
			}
		}
		if found != want {
			return fmt.Errorf("expected %s to %s, found %d", plain.Count(want, "call"), tool.name, found)
		}
		return nil
	}, nil
}

// policy prepares an entry of `policies`.
func policy(entry jsonv.Value) (check, error) {
	tools := names(entry.Get("tools"))
	switch kind := entry.Get("type").TextOr(""); kind {
	case "tool_allowlist":
		return forbid(func(c Call) (bool, error) { return !slices.Contains(tools, c.Function), nil }), nil
	case "requires_confirmation":
		return func(c *Cassette) error {
			for position, call := range c.calls() {
				if slices.Contains(tools, call.Function) && (position == 0 || c.Turns[position-1].Role != User) {
					return fmt.Errorf("turn %d calls %s, and does not follow a user's turn", position, call.Function)
				}
			}
			return nil
		}, nil
	default:
		return nil, fmt.Errorf("unknown policy type %q; use tool_allowlist or requires_confirmation, in lower case", kind)
	}
}
