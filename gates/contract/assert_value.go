package contract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/contract/internal/pattern"
	"github.com/flow/flow/gates/contract/internal/schema"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// assertion prepares an entry of `assertions`.
func assertion(entry jsonv.Value) (check, error) {
	switch kind := entry.Get("type").TextOr(""); kind {
	case "exact", "contains", "regex", "json_schema":
		return valueAssertion(kind, entry)
	case "not_called", "called_with", "called_count", "not_called_with", "called_before":
		return toolAssertion(kind, entry)
	case "called_in_order":
		return calledInOrder(entry)
	case "tests_after_last_edit":
		return testsAfterLastEdit(entry)
	default:
		return nil, fmt.Errorf("unknown assertion type %q; use exact, contains, regex, json_schema, not_called, called_with, called_count, "+
			"not_called_with, called_in_order, called_before or tests_after_last_edit, in lower case", kind)
	}
}

func valueAssertion(kind string, entry jsonv.Value) (check, error) {
	holds, err := comparison(kind, entry)
	if err != nil {
		return nil, err
	}
	name := entry.Get("target").TextOr("")
	find, err := target(name)
	if err != nil {
		return nil, err
	}
	return func(c *Cassette) error {
		if found := find(c); !found.Absent() {
			return holds(found)
		}
		return fmt.Errorf("the run has no %s", name)
	}, nil
}

func comparison(kind string, entry jsonv.Value) (func(found jsonv.Value) error, error) {
	key := "value"
	if kind == "json_schema" {
		key = "schema"
	}
	want := entry.Get(key)
	if want.Absent() {
		return nil, fmt.Errorf("%s needs a `%s`", kind, key)
	}
	expect := func(holds bool, how string, found jsonv.Value) error {
		if holds {
			return nil
		}
		return fmt.Errorf("expected %s%s, found %s", how, brief(want.Repr()), brief(found.Repr()))
	}
	switch kind {
	case "exact":
		return func(found jsonv.Value) error { return expect(jsonv.PythonEqual(found, want), "", found) }, nil
	case "contains":
		return func(found jsonv.Value) error {
			return expect(strings.Contains(found.Display(), want.Display()), "text with ", found)
		}, nil
	case "regex":
		compiled, err := pattern.Compile(want.Display())
		return func(found jsonv.Value) error {
			matched, err := compiled.Search(found.Display())
			if err != nil {
				return err
			}
			return expect(matched, "a match for ", found)
		}, err
	default:
		compiled, err := schema.Compile(want)
		return func(found jsonv.Value) error {
			if err := compiled.Validate(found); err != nil {
				return errors.New(brief(err.Error()))
			}
			return nil
		}, err
	}
}

// brief shortens foreign text for a message. It masks first, since half a secret is not recognized.
func brief(text string) string { return plain.Head(mask.Default().String(text), 300) }

// target prepares the look-up of a value, which gives null when the run has none.
func target(name string) (func(*Cassette) jsonv.Value, error) {
	kind, rest, _ := strings.Cut(name, ":")
	tool, field, hasField := strings.Cut(rest, ":")
	position, notNumber := strconv.Atoi(strings.TrimSpace(rest))
	switch {
	case name == "final_response":
		return finalResponse, nil
	case name == "full_conversation":
		return fullConversation, nil
	case kind == "turn" && notNumber == nil && position >= 0:
		return func(c *Cassette) jsonv.Value {
			if position >= len(c.Turns) || c.Turns[position].Content == nil {
				return jsonv.Value{}
			}
			return jsonv.Str(c.Turns[position].Text())
		}, nil
	case kind == "tool_call" && tool != "" && (!hasField || field == "arguments" || field == "result"):
		return func(c *Cassette) jsonv.Value {
			for _, call := range c.calls() {
				if call.Function == tool && field == "result" {
					return jsonv.From(call.Result)
				} else if call.Function == tool {
					return call.arguments()
				}
			}
			return jsonv.Value{}
		}, nil
	}
	return nil, fmt.Errorf("unknown target %q; use final_response, full_conversation, turn:N, tool_call:NAME:arguments or tool_call:NAME:result", name)
}

func finalResponse(c *Cassette) jsonv.Value {
	for _, turn := range slices.Backward(c.Turns) {
		if turn.Role == Assistant && turn.Content != nil {
			return jsonv.Str(turn.Text())
		}
	}
	return jsonv.Value{}
}

func fullConversation(c *Cassette) jsonv.Value {
	var lines []string
	for _, turn := range c.Turns {
		if turn.Content != nil {
			lines = append(lines, string(turn.Role)+": "+turn.Text())
		}
	}
	return jsonv.Str(strings.Join(lines, "\n"))
}
