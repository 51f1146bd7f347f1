// Package value holds JSON and YAML data as Python does: objects keep their order, and integers
// are exact and distinct from floats. Contracts match against how Python prints such data.
package value

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Kind is a value's type.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Object
)

// A Value is one datum. The zero Value is null.
type Value struct {
	Kind Kind
	// Str is a string, the digits of an integer, or "true" or "false".
	Str string
	// Num is a number, rounded if it is a large integer.
	Num float64
	// Items are a list's items, or an object's values under Keys.
	Items []Value
	Keys  []string
	// Line is the place in the file; in JSON only lists and objects have one.
	Line int
}

// Of makes a string value.
func Of(s string) Value { return Value{Kind: String, Str: s} }

// Get returns an object's member, or null.
func (v Value) Get(key string) Value {
	if at := slices.Index(v.Keys, key); at >= 0 {
		return v.Items[at]
	}
	return Value{}
}

// Set adds a member, or replaces it in its first position.
func (v *Value) Set(key string, member Value) {
	if at := slices.Index(v.Keys, key); at >= 0 {
		v.Items[at] = member
		return
	}
	v.Keys, v.Items = append(v.Keys, key), append(v.Items, member)
}

// Elements returns a list's items, and none for any other kind.
func (v Value) Elements() []Value {
	if v.Kind != List {
		return nil
	}
	return v.Items
}

// IsNumber is true of integers and floats, and not of booleans.
func (v Value) IsNumber() bool { return v.Kind == Int || v.Kind == Float }

// True reports whether v is the boolean true.
func (v Value) True() bool { return v.Kind == Bool && v.Str == "true" }

// Number reads a finite number, or a string that holds one.
func (v Value) Number() (float64, bool) {
	n, err := v.Num, error(nil)
	if v.Kind == String {
		n, err = strconv.ParseFloat(strings.TrimSpace(v.Str), 64)
	} else if !v.IsNumber() {
		return 0, false
	}
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// Integer reads 2, 2.0 and "2", but not 2.5 or "2.0".
func (v Value) Integer() (int, bool) {
	if v.Kind == String || v.Kind == Int {
		n, err := strconv.Atoi(strings.TrimSpace(v.Str))
		return n, err == nil
	}
	return int(v.Num), v.Kind == Float && v.Num == math.Trunc(v.Num) && math.Abs(v.Num) < 1<<62
}

// Equal compares deeply. The order of keys is ignored, and numbers compare by value.
func Equal(a, b Value) bool {
	switch {
	case a.Kind == Float && b.Kind == Int:
		return Equal(b, a)
	case a.Kind == Int && b.Kind == Float:
		return a.Num == b.Num && !math.IsInf(b.Num, 0) && (b.Num == 0 || a.Str == big.NewFloat(b.Num).Text('f', 0))
	case a.Kind != b.Kind:
		return false
	case a.Kind == Float:
		return a.Num == b.Num
	case a.Kind == List:
		return slices.EqualFunc(a.Items, b.Items, Equal)
	case a.Kind == Object:
		for i, key := range a.Keys {
			at := i
			if i >= len(b.Keys) || b.Keys[i] != key {
				at = slices.Index(b.Keys, key)
			}
			if at < 0 || !Equal(a.Items[i], b.Items[at]) {
				return false
			}
		}
		return len(a.Keys) == len(b.Keys)
	}
	return a.Str == b.Str
}

// Strings lists every string inside v, keys aside.
func (v Value) Strings() []string {
	if v.Kind == String {
		return []string{v.Str}
	}
	var all []string
	for _, item := range v.Items {
		all = append(all, item.Strings()...)
	}
	return all
}

// TextOr is the text form, or fallback for null.
func (v Value) TextOr(fallback string) string {
	if v.Kind == Null {
		return fallback
	}
	return v.Text()
}

// Text is what Python's str gives.
func (v Value) Text() string {
	if v.Kind == String {
		return v.Str
	}
	return v.Repr()
}

// Repr is what Python's repr gives.
func (v Value) Repr() string { return string(v.write(nil, python{})) }

// JSON is the compact JSON form. Numbers that JSON lacks become null.
func (v Value) JSON() json.RawMessage { return v.write(make([]byte, 0, 64), compact{}) }

// A notation spells scalars and separators.
type notation interface {
	scalar(out []byte, v Value) []byte
	gap() string
}

func (v Value) write(out []byte, n notation) []byte {
	if v.Kind != List && v.Kind != Object {
		return n.scalar(out, v)
	}
	brackets := "[]"
	if v.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out = append(append(out, ','), n.gap()...)
		}
		if v.Kind == Object {
			out = append(append(n.scalar(out, Of(v.Keys[i])), ':'), n.gap()...)
		}
		out = item.write(out, n)
	}
	return append(out, brackets[1])
}

type python struct{}

func (python) gap() string { return " " }

func (python) scalar(out []byte, v Value) []byte {
	switch v.Kind {
	case Null:
		return append(out, "None"...)
	case Bool:
		return append(append(out, strings.ToUpper(v.Str[:1])...), v.Str[1:]...)
	case Float:
		return append(out, floatText(v.Num)...)
	case String:
		return appendQuoted(out, v.Str)
	default:
		return append(out, v.Str...)
	}
}

type compact struct{}

func (compact) gap() string { return "" }

func (compact) scalar(out []byte, v Value) []byte {
	switch {
	case v.Kind == Null, v.Kind == Float && (math.IsNaN(v.Num) || math.IsInf(v.Num, 0)):
		return append(out, "null"...)
	case v.Kind == Float:
		return append(out, floatText(v.Num)...)
	case v.Kind == String && !strings.ContainsFunc(v.Str, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }):
		return append(append(append(out, '"'), v.Str...), '"')
	case v.Kind == String:
		buffer := bytes.NewBuffer(out)
		encoder := json.NewEncoder(buffer)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v.Str)
		return buffer.Bytes()[:buffer.Len()-1]
	}
	return append(out, v.Str...)
}

func floatText(n float64) string {
	switch size := math.Abs(n); {
	case math.IsNaN(n), math.IsInf(n, 0):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(n), "+"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(n, 'e', -1, 64)
	case n == math.Trunc(n):
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func appendQuoted(out []byte, s string) []byte {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	out = append(out, byte(quote))
	for _, r := range s {
		switch short := strings.IndexRune("\n\r\t", r); {
		case r == quote || r == '\\':
			out = append(out, '\\', byte(r))
		case short >= 0:
			out = append(out, '\\', "nrt"[short])
		case unicode.IsPrint(r):
			out = append(out, string(r)...)
		case r < 0x100:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r < 0x10000:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return append(out, byte(quote))
}
