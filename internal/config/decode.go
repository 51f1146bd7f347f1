package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/textfile"
)

// An Error is a fault in a file that a user wrote.
type Error struct {
	File    string
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem) }

// A validator checks, and may normalise, a struct once its keys are read.
// It returns an error made by invalid to point at one key's line.
type validator interface{ validate() error }

// A shorthand is a struct that may also be written as one string.
type shorthand interface{ fromString(text string) }

type keyError struct {
	key, problem string
	// item is the position in the key's list, or -1.
	item int
}

func (e *keyError) Error() string { return e.problem }

func invalid(key, format string, args ...any) error { return invalidItem(key, -1, format, args...) }

func invalidItem(key string, item int, format string, args ...any) error {
	return &keyError{key, fmt.Sprintf(format, args...), item}
}

// oneOf lower-cases a value and checks that it is empty or among the choices.
func oneOf(key string, value *string, choices ...string) error {
	*value = strings.ToLower(strings.TrimSpace(*value))
	if *value == "" || slices.Contains(choices, *value) {
		return nil
	}
	return invalid(key, "%s cannot be %q; use one of: %s", key, *value, strings.Join(choices, ", "))
}

// A decoder fills structs strictly, which gives each fault a line and a fix.
type decoder struct {
	file string
	// offset is the number of lines before the YAML in the file.
	offset int
	// nodes bounds the expansion of aliases.
	nodes int
}

const maxNodes = 200_000

var curlyQuoted = lazy.Regexp(`^[“„‘][^“”‘’]*[”“’]$`)

func decode(file, text string, offset int, target validator) error {
	d := &decoder{file: file, offset: offset}
	root, syntax := textfile.YAML(text)
	if syntax != nil {
		return &Error{file, syntax.Line + offset, syntax.Problem}
	}
	err := d.value("the file", root, reflect.ValueOf(target).Elem())
	if fault, ok := errors.AsType[*Error](err); ok {
		if at, slip := textfile.YAMLSlip(text); at > 0 && at+offset == fault.Line {
			fault.Problem = slip
		}
	}
	return err
}

func (d *decoder) errorAt(node *yaml.Node, format string, args ...any) error {
	return &Error{d.file, node.Line + d.offset, fmt.Sprintf(format, args...)}
}

func (d *decoder) value(name string, node *yaml.Node, target reflect.Value) error {
	if d.nodes++; d.nodes > maxNodes {
		return d.errorAt(node, "more than %d values once aliases are expanded; simplify the file", maxNodes)
	}
	if node.Kind == yaml.AliasNode {
		return d.value(name, node.Alias, target)
	}
	if target.Type() == reflect.TypeFor[yaml.Node]() {
		target.Set(reflect.ValueOf(*node))
		return nil
	}
	if custom, ok := target.Addr().Interface().(yaml.Unmarshaler); ok {
		if err := custom.UnmarshalYAML(node); err != nil {
			return d.errorAt(node, "%s: %v", name, err)
		}
		return nil
	}
	if node.Tag == "!!null" {
		return nil
	}
	// YAML keeps these in the value, so a glob or a test's name would match nothing, unnoticed.
	if node.Kind == yaml.ScalarNode && node.Style == 0 && curlyQuoted().MatchString(node.Value) {
		return d.errorAt(node, "%s is in curly quotes; retype them as straight ones", name)
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return d.value(name, node, target.Elem())
	case reflect.Struct:
		return d.structure(name, node, target)
	case reflect.Slice:
		return d.list(name, node, target)
	case reflect.Map:
		return d.mapping(name, node, target)
	default:
		return d.scalar(name, node, target)
	}
}

func (d *decoder) scalar(name string, node *yaml.Node, target reflect.Value) error {
	if target.Type() == reflect.TypeFor[time.Duration]() {
		duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(node.Value, " ", "")))
		if err != nil || duration <= 0 {
			return d.errorAt(node, "%s must be a time with a unit, such as 90s or 10m, not %q", name, node.Value)
		}
		target.SetInt(int64(duration))
		return nil
	}
	if target.Kind() == reflect.String && node.Kind == yaml.ScalarNode {
		target.SetString(strings.TrimSpace(node.Value))
		return nil
	}
	if fraction := target.CanInt() && node.Tag == "!!float"; !fraction && node.Decode(target.Addr().Interface()) == nil {
		return nil
	}
	wanted := map[reflect.Kind]string{reflect.String: "text (put quotes around it)", reflect.Bool: "true or false", reflect.Float64: "a number"}[target.Kind()]
	wanted = cmp.Or(wanted, "a whole number")
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		wanted += ", without quotes"
	}
	return d.errorAt(node, "%s must be %s", name, wanted)
}

func (d *decoder) list(name string, node *yaml.Node, target reflect.Value) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode {
		items = []*yaml.Node{node}
	} else if node.Kind != yaml.SequenceNode {
		return d.errorAt(node, "%s must be a list; start each item with \"- \"", name)
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Tag == "!!null" {
			return d.errorAt(item, "an item of %s is empty; fill it in or remove it", name)
		}
		if err := d.value("an item of "+name, item, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's entries, with those that `<<` merges in first.
func (d *decoder) pairs(node *yaml.Node) ([]pair, error) {
	var merged, own []pair
	seen := map[string]bool{}
	for entry := range slices.Chunk(node.Content, 2) {
		key, value := entry[0], entry[1]
		if seen[key.Value] {
			return nil, d.errorAt(key, "%q is given twice; keep one", key.Value)
		}
		seen[key.Value] = true
		if key.Tag == "!!merge" && value.Alias != nil && value.Alias.Kind == yaml.MappingNode {
			for inner := range slices.Chunk(value.Alias.Content, 2) {
				merged = append(merged, pair{inner[0], inner[1]})
			}
		} else {
			own = append(own, pair{key, value})
		}
	}
	return append(merged, own...), nil
}

func (d *decoder) mapping(name string, node *yaml.Node, target reflect.Value) error {
	if node.Kind != yaml.MappingNode {
		return d.errorAt(node, "%s must be written as \"name: value\" lines", name)
	}
	entries, err := d.pairs(node)
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range entries {
		element := reflect.New(target.Type().Elem()).Elem()
		if err := d.value(entry.key.Value, entry.value, element); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(entry.key.Value).Convert(target.Type().Key()), element)
	}
	return err
}

func (d *decoder) structure(name string, node *yaml.Node, target reflect.Value) error {
	fields, validators := map[string]reflect.Value{}, []validator{}
	collect(target, fields, &validators)
	known := slices.Sorted(maps.Keys(fields))
	var entries []pair
	var err error
	if short, ok := target.Addr().Interface().(shorthand); ok && node.Kind == yaml.ScalarNode {
		short.fromString(strings.TrimSpace(node.Value))
	} else if node.Kind != yaml.MappingNode {
		return d.errorAt(node, "%s must be written as \"key: value\" lines, with keys from: %s", name, strings.Join(known, ", "))
	} else if entries, err = d.pairs(node); err != nil {
		return err
	}
	for _, entry := range entries {
		field, ok := fields[entry.key.Value]
		if !ok {
			return d.errorAt(entry.key, "unknown key %q; %s", entry.key.Value, suggest(entry.key.Value, known))
		}
		if err := d.value(entry.key.Value, entry.value, field); err != nil {
			return err
		}
	}
	for _, v := range validators {
		if err := v.validate(); err != nil {
			return d.errorAt(culprit(node, entries, err), "%v", err)
		}
	}
	return nil
}

func culprit(node *yaml.Node, entries []pair, err error) *yaml.Node {
	if at, ok := errors.AsType[*keyError](err); ok {
		for _, entry := range entries {
			if entry.key.Value == at.key && at.item >= 0 && at.item < len(entry.value.Content) {
				node = entry.value.Content[at.item]
			} else if entry.key.Value == at.key {
				node = entry.key
			}
		}
	}
	return node
}

// collect finds a struct's keys and validators, those of its `yaml:",inline"` fields included.
func collect(target reflect.Value, fields map[string]reflect.Value, validators *[]validator) {
	for i := range target.NumField() {
		switch key, options, _ := strings.Cut(target.Type().Field(i).Tag.Get("yaml"), ","); {
		case options == "inline":
			collect(target.Field(i), fields, validators)
		case key != "" && key != "-":
			fields[key] = target.Field(i)
		}
	}
	if v, ok := target.Addr().Interface().(validator); ok {
		*validators = append(*validators, v)
	}
}

func suggest(word string, known []string) string {
	best := slices.MinFunc(append(slices.Clone(known), ""), func(a, b string) int {
		return plain.Distance(strings.ToLower(word), a) - plain.Distance(strings.ToLower(word), b)
	})
	if best != "" && plain.Distance(strings.ToLower(word), best) <= 2 {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the keys here are: " + strings.Join(known, ", ")
}
