package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// A Tool is something that a model can call.
type Tool struct {
	Name, Description string
	// Repeatable tools have no effects, so a call that a crash cut short is simply made again.
	Repeatable bool
	// Control tools steer the turn. Their results are never substituted.
	Control bool

	schema   *jsonschema.Schema
	resolved *jsonschema.Resolved
	run      func(context.Context, json.RawMessage) (Result, error)
}

// A Result is what a tool gives back. An error from a tool is shown to the model, unless it is [Fatal].
type Result struct {
	Text   string
	Failed bool
	// Evidence and Tree go on the event.
	Evidence []evidence.RecordID
	Tree     evidence.TreeID
	// Report, if set, ends the turn.
	Report json.RawMessage
	// arguments are those that the tool got, if it was run.
	arguments json.RawMessage
}

// Fatal marks a tool's error that is flow's trouble and not the model's. It ends the turn.
type Fatal struct{ Err error }

func (f Fatal) Error() string { return f.Err.Error() }
func (f Fatal) Unwrap() error { return f.Err }

// A Question is the error by which a tool waits for a person.
type Question string

func (q Question) Error() string { return "waiting for an answer to: " + string(q) }

// Typed makes a tool whose schema comes from the struct In. It panics if In has no JSON form.
func Typed[In any](name, description string, run func(context.Context, In) (Result, error)) Tool {
	return TypedWithRaw(name, description, func(ctx context.Context, in In, _ json.RawMessage) (Result, error) { return run(ctx, in) })
}

// TypedWithRaw is [Typed] for a tool that also reads arguments added by [Tool.With].
func TypedWithRaw[In any](name, description string, run func(context.Context, In, json.RawMessage) (Result, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err == nil && schema.Type != "object" {
		err = errors.New("its arguments must be a struct")
	}
	var tool Tool
	if err == nil {
		simplify(schema)
		tool, err = newTool(name, description, schema, func(ctx context.Context, arguments json.RawMessage) (Result, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				return Result{}, err
			}
			return run(ctx, in, arguments)
		})
	}
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	return tool
}

// Untyped makes a tool from a JSON Schema. An empty one takes any object.
func Untyped(name, description string, schema json.RawMessage, run func(context.Context, json.RawMessage) (Result, error)) (Tool, error) {
	parsed := &jsonschema.Schema{}
	if len(schema) > 0 {
		if err := json.Unmarshal(schema, parsed); err != nil {
			return Tool{}, fmt.Errorf("the schema of %s is not valid: %w", name, err)
		}
	}
	parsed.Type, parsed.Types, parsed.Schema = "object", nil, ""
	if parsed.Properties == nil {
		parsed.Properties = map[string]*jsonschema.Schema{}
	}
	return newTool(name, description, parsed, run)
}

func newTool(name, description string, schema *jsonschema.Schema, run func(context.Context, json.RawMessage) (Result, error)) (Tool, error) {
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return Tool{}, fmt.Errorf("the schema of %s is not valid: %w", name, err)
	}
	return Tool{Name: name, Description: description, schema: schema, resolved: resolved, run: run}, nil
}

// With returns the tool with one more required argument.
func (t Tool) With(argument string, schema json.RawMessage) (Tool, error) {
	added, extended := &jsonschema.Schema{}, t.schema.CloneSchemas()
	if err := json.Unmarshal(schema, added); err != nil {
		return Tool{}, fmt.Errorf("the schema is not valid: %w", err)
	}
	extended.Properties[argument] = added
	if !slices.Contains(extended.Required, argument) {
		extended.Required = append(slices.Clone(extended.Required), argument)
	}
	tool, err := newTool(t.Name, t.Description, extended, t.run)
	tool.Repeatable, tool.Control = t.Repeatable, t.Control
	return tool, err
}

// Schema returns the JSON Schema of the arguments.
func (t Tool) Schema() json.RawMessage {
	data, _ := json.Marshal(t.schema)
	return data
}

// simplify drops what some services refuse and small models trip over: nullable types and closed objects.
func simplify(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	if extra := schema.AdditionalProperties; extra != nil && extra.Not != nil {
		schema.AdditionalProperties = nil
	}
	simplify(schema.Items)
	for _, property := range schema.Properties {
		simplify(property)
	}
}

// Call checks the arguments that a model wrote, and runs the tool.
func (t Tool) Call(ctx context.Context, arguments string) (Result, error) {
	checked, err := t.check(arguments)
	if err != nil {
		return Result{}, err
	}
	result, err := t.run(ctx, checked)
	result.arguments = checked
	return result, err
}

// check returns the arguments as the tool gets them.
func (t Tool) check(arguments string) (json.RawMessage, error) {
	var value any = map[string]any{}
	if text := strings.TrimSpace(arguments); text != "" && text != "null" {
		var err error
		if value, err = decode(text); err != nil {
			return nil, fmt.Errorf("the arguments are not valid JSON (%w). Call %s again with %s", err, t.Name, example(t.schema))
		}
	}
	checked, err := json.Marshal(coerce(value, t.schema))
	var rounded any
	if err == nil {
		// The validator takes a json.Number for a string.
		err = json.Unmarshal(checked, &rounded)
	}
	if err == nil {
		err = t.resolved.Validate(rounded)
	}
	if err != nil {
		return nil, fmt.Errorf("the arguments do not fit: %s. Call %s again with %s",
			plain.Line(strings.TrimPrefix(err.Error(), "validating root: "), 400), t.Name, example(t.schema))
	}
	return checked, nil
}

// decode keeps numbers as they were written: as a float, a long ID would become its neighbour.
func decode(text string) (value any, _ error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

// coerce fixes the slips whose meaning is plain: a quoted number or list, a null, one item for a list.
func coerce(value any, schema *jsonschema.Schema) any {
	if schema == nil || schema.Type == "" {
		return value
	}
	if text, ok := value.(string); ok && schema.Type != "string" {
		if inner, err := decode(text); err == nil {
			value = inner
		}
	}
	switch schema.Type {
	case "string":
		if number, ok := value.(json.Number); ok {
			return number.String()
		}
	case "integer":
		if number, ok := value.(json.Number); ok && strings.ContainsAny(number.String(), ".eE") {
			if float, err := number.Float64(); err == nil {
				return float
			}
		}
	case "array":
		items, ok := value.([]any)
		if !ok {
			items = []any{value}
		}
		for i := range items {
			items[i] = coerce(items[i], schema.Items)
		}
		return items
	case "object":
		object, _ := value.(map[string]any)
		for key, field := range object {
			property := schema.Properties[key]
			if property == nil || property.Type == "" {
				continue
			} else if field == nil || field == "" && property.Type != "string" {
				delete(object, key)
			} else {
				object[key] = coerce(field, property)
			}
		}
	}
	return value
}

// example sketches the required arguments.
func example(schema *jsonschema.Schema) string {
	switch {
	case schema == nil:
		return "..."
	case schema.Type == "array":
		return "[" + example(schema.Items) + "]"
	case schema.Type != "object":
		return "<" + schema.Type + ">"
	}
	fields := lists.Map(schema.Required, func(name string) string { return fmt.Sprintf("%q: %s", name, example(schema.Properties[name])) })
	return "{" + strings.Join(fields, ", ") + "}"
}
