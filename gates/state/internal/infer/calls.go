// Package infer guesses, from tool calls and a database's schema, what the calls should have written.
package infer

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

const (
	maxDepth = 6
	maxNodes = 500
)

// A Call is one use of a tool.
type Call struct {
	Name   string
	Params jsonv.Value
}

// Calls finds the distinct tool calls in a JSON document, in JSON lines or in a log.
func Calls(text string) []Call {
	text = ansi.Strip(text)
	finder := finder{seen: map[string]bool{}}
	if document, err := jsonv.Parse(text); err == nil {
		finder.walk(document)
		return finder.calls
	}
	// Reading on from where a parse failed would miss an object inside a broken one; starting over
	// at each brace is quadratic at worst, so that is allowed only a bounded amount of rereading.
	spare := 8 * len(text)
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '{')
		if next < 0 {
			return finder.calls
		}
		at += next
		object, length, err := new(jsonv.Parser).Prefix(text[at:])
		if err == nil {
			finder.walk(object)
		} else if spare -= length; spare > 0 {
			length = 1
		}
		at = min(at+max(length, 1), len(text))
	}
}

type finder struct {
	calls []Call
	seen  map[string]bool
}

var (
	namePlaces  = []string{"/toolId", "/tool", "/name", "/function/name", "/action"}
	paramPlaces = []string{"/function/arguments", "/params", "/arguments", "/input"}
)

func (f *finder) walk(v jsonv.Value) {
	named := slices.IndexFunc(namePlaces, func(place string) bool { return v.At(place).Kind == jsonv.String && v.At(place).Text != "" })
	if named < 0 || v.Get("tool_calls").Kind == jsonv.Array {
		for _, item := range v.Items {
			if item.Structured() {
				f.walk(item)
			}
		}
		return
	}
	call := Call{Name: v.At(namePlaces[named]).Text, Params: params(v, namePlaces[named][1:])}
	if key := call.Name + "\x00" + canonical(call.Params).String(); !f.seen[key] {
		f.seen[key], f.calls = true, append(f.calls, call)
	}
}

func params(call jsonv.Value, nameKey string) jsonv.Value {
	for _, place := range paramPlaces {
		found := call.At(place)
		if found.Kind == jsonv.String {
			found, _ = jsonv.Parse(found.Text)
		}
		if found.Kind == jsonv.Object {
			return found
		}
	}
	return jsonv.Obj(slices.DeleteFunc(slices.Clone(call.Items), func(member jsonv.Value) bool { return member.Key == nameKey })...)
}

func canonical(v jsonv.Value) jsonv.Value {
	v.Items = lists.Map(v.Items, canonical)
	if v.Kind == jsonv.Object {
		slices.SortFunc(v.Items, func(a, b jsonv.Value) int { return strings.Compare(a.Key, b.Key) })
	}
	return v
}

// A leaf is a scalar parameter, with the keys that lead to it. Each object in a list is a group of its own.
type leaf struct {
	path  []string
	group int
	value jsonv.Value
}

// flatten lists the scalars, and says whether it had to leave any out.
func flatten(params jsonv.Value) (leaves []leaf, cut bool) {
	nodes, groups := 0, 0
	var visit func(v jsonv.Value, path []string, group, depth int)
	visit = func(v jsonv.Value, path []string, group, depth int) {
		if nodes++; nodes > maxNodes || depth > maxDepth {
			cut = true
		} else if !v.Structured() {
			leaves = append(leaves, leaf{path, group, v})
		} else {
			for _, item := range v.Items {
				if v.Kind == jsonv.Object {
					visit(item, append(slices.Clip(path), item.Key), group, depth+1)
				} else if item.Kind == jsonv.Object {
					groups++
					visit(item, path, groups, depth+1)
				}
			}
		}
	}
	visit(params, nil, 0, 0)
	return leaves, cut
}
