// Package jsonv holds JSON as checks need it: numbers keep every digit, and objects their order.
// State checks spell and compare values as JavaScript does, and contracts as Python does.
package jsonv

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Kind is a JSON type.
type Kind uint8

// The kinds. Missing is what a lookup gives when it finds nothing.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// A Value is one JSON value.
type Value struct {
	Kind Kind
	// Line is the value's place in the text that it was read from.
	Line int32
	// Key is the value's name, if it is a member of an object.
	Key string
	// Text is a string's content, or the literal of a number or a boolean.
	Text string
	// Items are the elements of an array or the members of an object.
	Items []Value
}

// Str makes a string.
func Str(text string) Value { return Value{Kind: String, Text: text} }

// Int makes a number.
func Int(n int64) Value { return Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// Obj makes an object of named values.
func Obj(members ...Value) Value { return Value{Kind: Object, Items: members} }

// Arr makes an array.
func Arr(items ...Value) Value { return Value{Kind: Array, Items: items} }

// As returns v named as a member of an object.
func (v Value) As(key string) Value {
	v.Key = key
	return v
}

// Absent reports whether v is missing or null.
func (v Value) Absent() bool { return v.Kind <= Null }

// Structured reports whether v is an array or an object.
func (v Value) Structured() bool { return v.Kind >= Array }

// Get returns a member of an object.
func (v Value) Get(key string) Value {
	if v.Kind == Object {
		for i := range v.Items {
			if v.Items[i].Key == key {
				return v.Items[i]
			}
		}
	}
	return Value{}
}

// Set adds a member to an object, or replaces it where it stands.
func (v *Value) Set(key string, member Value) {
	if at := slices.IndexFunc(v.Items, func(old Value) bool { return old.Key == key }); at >= 0 {
		v.Items[at] = member.As(key)
	} else {
		v.Items = append(v.Items, member.As(key))
	}
}

// Elements returns an array's items, and none for any other kind.
func (v Value) Elements() []Value {
	if v.Kind != Array {
		return nil
	}
	return v.Items
}

// True reports whether v is the boolean true.
func (v Value) True() bool { return v.Kind == Bool && v.Text == "true" }

// Strings lists every string inside v, keys aside.
func (v Value) Strings() (all []string) {
	if v.Kind == String {
		return []string{v.Text}
	}
	for _, item := range v.Items {
		all = append(all, item.Strings()...)
	}
	return all
}

// At follows an RFC 6901 pointer.
func (v Value) At(pointer string) Value {
	if pointer == "" {
		return v
	} else if pointer[0] != '/' {
		return Value{}
	}
	for token := range strings.SplitSeq(pointer[1:], "/") {
		if v.Kind != Array {
			v = v.Get(strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
		} else if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(v.Items) && strconv.Itoa(i) == token {
			v = v.Items[i]
		} else {
			return Value{}
		}
	}
	return v
}

// Equal compares deeply. The order of members and the spelling of numbers do not count.
func Equal(a, b Value) bool { return equal(a, b, SameNumber) }

func equal(a, b Value, sameNumber func(a, b string) bool) bool {
	switch {
	case a.Kind != b.Kind || len(a.Items) != len(b.Items):
		return false
	case a.Kind == Number:
		return sameNumber(a.Text, b.Text)
	case a.Kind == Object:
		return slices.EqualFunc(byKey(a.Items), byKey(b.Items), func(x, y Value) bool { return x.Key == y.Key && equal(x, y, sameNumber) })
	default:
		return a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, func(x, y Value) bool { return equal(x, y, sameNumber) })
	}
}

func byKey(members []Value) []Value {
	return slices.SortedFunc(slices.Values(members), func(a, b Value) int { return strings.Compare(a.Key, b.Key) })
}

// String gives compact JSON.
func (v Value) String() string { return string(v.Append(nil)) }

// Append adds compact JSON to out. Missing is written as null.
func (v Value) Append(out []byte) []byte { return v.write(out, &javaScript) }

// A notation is one way to write values.
type notation struct {
	null, yes, no string
	number        func(literal string) string
	quote         func(out []byte, text string) []byte
	comma, colon  string
}

var javaScript = notation{"null", "true", "false", Spell, appendString, ",", ":"}

func (v *Value) write(out []byte, n *notation) []byte {
	switch {
	case v.Kind == String:
		return n.quote(out, v.Text)
	case v.Kind == Number:
		return append(out, n.number(v.Text)...)
	case v.Absent():
		return append(out, n.null...)
	case v.True():
		return append(out, n.yes...)
	case v.Kind == Bool:
		return append(out, n.no...)
	}
	brackets := "[]"
	if v.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i := range v.Items {
		if i > 0 {
			out = append(out, n.comma...)
		}
		if v.Kind == Object {
			out = append(n.quote(out, v.Items[i].Key), n.colon...)
		}
		out = v.Items[i].write(out, n)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\bfnrt`[short])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}
