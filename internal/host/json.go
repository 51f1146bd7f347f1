package host

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An Object is a JSON object of a host's. Hosts change their formats, so a key of an unexpected type reads as empty.
type Object map[string]json.RawMessage

func (o Object) has(key string) bool         { return o[key] != nil && !o.is(key, "null") }
func (o Object) is(key, literal string) bool { return string(o[key]) == literal }
func (o Object) text(key string) string      { return unmarshal[string](o[key]) }
func (o Object) object(key string) Object    { return unmarshal[Object](o[key]) }

// unmarshal keeps as much of the JSON as fits T.
func unmarshal[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// A reply is a JSON object of strings. Empty ones are left out.
type reply map[string]string

func (r reply) line() []byte {
	maps.DeleteFunc(r, func(_, value string) bool { return value == "" })
	return jsonLine(r)
}

// jsonLine is for values made of strings, which always encode.
func jsonLine(value any) []byte {
	data, _ := json.Marshal(value)
	return append(data, '\n')
}

// words is text in any of its wrappings: a string, an object with a message or text, or a list of those.
type words string

func (w *words) UnmarshalJSON(data []byte) error {
	var list []words
	var object struct{ Text, Message, Content, Data, Name words }
	if json.Unmarshal(data, (*string)(w)) == nil {
		return nil
	} else if json.Unmarshal(data, &list) == nil {
		for _, item := range list {
			*w += item
		}
	} else if json.Unmarshal(data, &object) == nil {
		*w = cmp.Or(object.Text, object.Message, object.Content, object.Data, object.Name)
	}
	return nil
}

// text reads a string, or joins the `text` of a list of parts.
func text(content json.RawMessage) string {
	var whole string
	if json.Unmarshal(content, &whole) == nil {
		return whole
	}
	type part struct {
		Text    string
		Thought bool
	}
	for _, part := range unmarshal[[]part](content) {
		if !part.Thought {
			whole = join(whole, part.Text)
		}
	}
	return whole
}

func join(before, after string) string {
	if before == "" || after == "" {
		return before + after
	}
	return before + "\n" + after
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
