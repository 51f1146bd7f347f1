package jsonv

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// ParsePython is [Parse] for JSON that Python may have written, with NaN and Infinity. Its error starts with the line.
func ParsePython(text string) (Value, error) {
	v, err := (&Parser{nonFinite: true}).Parse(text)
	if fault, ok := errors.AsType[*SyntaxError](err); ok {
		err = fmt.Errorf("%d: not valid JSON: %w", fault.Line, err)
	}
	return v, err
}

// From reads JSON that is known to be sound. Anything else is missing.
func From(data []byte) Value {
	v, _ := ParsePython(string(data))
	return v
}

// isFloat tells Python's floats, NaN and Infinity among them, from its integers.
func isFloat(literal string) bool { return strings.ContainsAny(literal, ".eENI") }

func toFloat(literal string) float64 {
	n, _ := strconv.ParseFloat(literal, 64) // Out of range, it is an infinity.
	return n
}

func isFinite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

// Float makes a number that Python takes for a float, even if it is whole.
func Float(n float64) Value {
	if !isFinite(n) {
		return Value{Kind: Number, Text: SpellFloat(n)}
	}
	return Value{Kind: Number, Text: strconv.FormatFloat(n, 'e', -1, 64)}
}

// Num is the float nearest to a number, and 0 for any other kind.
func (v Value) Num() float64 {
	if v.Kind != Number {
		return 0
	}
	return toFloat(v.Text)
}

// Finite reads a finite number, or a string that holds one.
func (v Value) Finite() (float64, bool) {
	if v.Kind != Number && v.Kind != String {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
	return n, err == nil && isFinite(n)
}

// Whole reads 2, 2.0 and "2", but not 2.5 or "2.0".
func (v Value) Whole() (int, bool) {
	if v.Kind == Number && isFloat(v.Text) {
		n := v.Num()
		return int(n), n == math.Trunc(n) && math.Abs(n) < 1<<62
	}
	n, err := strconv.Atoi(strings.TrimSpace(v.Text))
	return n, err == nil
}

// PythonEqual is [Equal], except that a float is only as exact as 64 bits, and that what is missing is null.
func PythonEqual(a, b Value) bool {
	return a.Absent() && b.Absent() || equal(a, b, func(a, b string) bool {
		if isFloat(a) && isFloat(b) {
			return toFloat(a) == toFloat(b)
		}
		return exact(a) == exact(b)
	})
}

// exact spells an integer, or all the digits of a whole float. No other float is spelled as an integer is.
func exact(literal string) string {
	if !isFloat(literal) {
		return Spell(literal)
	} else if n := toFloat(literal); isFinite(n) && n == math.Trunc(n) {
		return Spell(strconv.FormatFloat(n, 'f', 0, 64))
	}
	return literal
}

// Display is what Python's str gives.
func (v Value) Display() string { return v.TextOr("None") }

// TextOr is [Value.Display], with a fallback for null.
func (v Value) TextOr(fallback string) string {
	switch {
	case v.Absent():
		return fallback
	case v.Kind == String:
		return v.Text
	}
	return v.Repr()
}

var (
	pythonRepr = notation{"None", "True", "False", reprNumber, appendRepr, ", ", ": "}
	pythonJSON = notation{"null", "true", "false", dumpNumber, appendString, ",", ":"}
)

// Repr is what Python's repr gives.
func (v Value) Repr() string { return string(v.write(nil, &pythonRepr)) }

// Dumps is compact JSON in which a float stays one, as in 80.0. Numbers that JSON lacks become null.
func (v Value) Dumps() json.RawMessage { return v.write(make([]byte, 0, 64), &pythonJSON) }

// Written is JSON text, which may come inside a string or as itself. It is empty for null.
func (v Value) Written() string {
	if v.Kind == String || v.Absent() {
		return v.Text
	}
	return string(v.Dumps())
}

func dumpNumber(literal string) string {
	if isFloat(literal) && !isFinite(toFloat(literal)) {
		return "null"
	}
	return reprNumber(literal)
}

func reprNumber(literal string) string {
	if !isFloat(literal) {
		return Spell(literal)
	}
	n := toFloat(literal)
	switch size := math.Abs(n); {
	case !isFinite(n):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(n), "+"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(n, 'e', -1, 64)
	case n == math.Trunc(n):
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func appendRepr(out []byte, s string) []byte {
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
