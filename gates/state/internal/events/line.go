package events

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
)

// A rule is one key that a line may have.
type rule struct {
	key      string
	required bool
	// must completes the sentence "key must be …".
	must  string
	holds func(jsonv.Value) bool
}

func text(key string) rule {
	return rule{key, true, "a string", func(v jsonv.Value) bool { return v.Kind == jsonv.String }}
}

func name(key string) rule { return rule{key, true, "a string that is not empty", isName} }

func isName(v jsonv.Value) bool { return v.Kind == jsonv.String && v.Text != "" }

func count(key string) rule {
	return rule{key, true, "a whole number, 0 or more", func(v jsonv.Value) bool {
		n, whole := v.Integer()
		return whole && n >= 0
	}}
}

func oneOf(key string, choices ...string) rule {
	return rule{key, true, "one of: " + strings.Join(choices, ", "), func(v jsonv.Value) bool { return slices.Contains(choices, v.Text) }}
}

func optional(r rule) rule {
	r.required = false
	return r
}

type lineKind struct {
	version int64
	kind    string
}

// A Validator checks lines against the rules of their version and type.
type Validator map[lineKind][]rule

// NewValidator builds the rules.
func NewValidator() Validator {
	v1 := []rule{count("schemaVersion"), name("workflowId"), name("type"), optional(text("timestamp"))}
	v2 := slices.Clip(append(slices.Clone(v1), name("runEventId"), optional(name("parentRunEventId"))))
	tool := []rule{count("seq"), name("toolId"), {"params", true, "an object", func(v jsonv.Value) bool { return v.Kind == jsonv.Object }}}
	checkpoint := rule{"langgraphCheckpoint", true, "an object of threadId, checkpointNs and checkpointId", func(v jsonv.Value) bool {
		return len(v.Items) == 3 && isName(v.Get("threadId")) && v.Get("checkpointNs").Kind == jsonv.String && isName(v.Get("checkpointId"))
	}}
	return Validator{
		{1, toolObserved}:   slices.Concat(v1, tool),
		{2, toolObserved}:   slices.Concat(v2, tool),
		{3, toolObserved}:   append(slices.Concat(v2, tool), checkpoint),
		{2, "model_turn"}:   append(v2, oneOf("status", "completed", "error", "aborted", "incomplete"), optional(text("summary"))),
		{2, "retrieval"}:    append(v2, name("source"), oneOf("status", "ok", "empty", "error"), optional(text("querySummary")), optional(count("hitCount"))),
		{2, "tool_skipped"}: append(v2, name("toolId"), text("reason")),
		{2, "control"}: append(v2, oneOf("controlKind", "branch", "loop", "interrupt", "gate", "run_completed"),
			optional(text("label")), optional(oneOf("decision", "taken", "skipped"))),
	}
}

// Line parses a line and says what is wrong with it, if anything.
func (v Validator) Line(parser *jsonv.Parser, text string) (jsonv.Value, error) {
	line, err := parser.Parse(text)
	if err != nil {
		return line, fmt.Errorf("not valid JSON: %w", err)
	}
	version, _ := line.Get("schemaVersion").Integer()
	rules := v[lineKind{version, line.Get("type").Text}]
	if line.Get("schemaVersion").Kind == jsonv.String {
		return line, errors.New("schemaVersion must be a number, without quotes")
	} else if rules == nil {
		return line, fmt.Errorf(`schemaVersion %.20s has no type %.40s; a call has "schemaVersion": 1 and "type": %q`,
			line.Get("schemaVersion"), line.Get("type"), toolObserved)
	}
	known := 0
	for i := range rules {
		member := line.Get(rules[i].key)
		if member.Kind == jsonv.Missing && !rules[i].required {
			continue
		} else if known++; !rules[i].holds(member) {
			return line, fmt.Errorf("%s must be %s", rules[i].key, rules[i].must)
		}
	}
	for i := 0; known < len(line.Items); i++ {
		if key := line.Items[i].Key; !slices.ContainsFunc(rules, func(r rule) bool { return r.key == key }) {
			return line, fmt.Errorf("unknown key %.40q; remove it", key)
		}
	}
	return line, nil
}

// ToolLine writes a call as a line of an event file, with its line feed.
func ToolLine(workflow string, seq int64, tool string, params jsonv.Value) []byte {
	return append(jsonv.Obj(jsonv.Int(1).As("schemaVersion"), jsonv.Str(workflow).As("workflowId"), jsonv.Int(seq).As("seq"),
		jsonv.Str(toolObserved).As("type"), jsonv.Str(tool).As("toolId"), params.As("params")).Append(nil), '\n')
}
