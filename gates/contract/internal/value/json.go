package value

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// maxDepth limits nesting, in JSON and in YAML.
const maxDepth = 1000

// A SyntaxError is a fault at a line of a file.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Problem) }

// ParseJSON reads one document. Like Python, which writes them, it accepts NaN and Infinity.
func ParseJSON(text string) (Value, error) {
	p := jsonParser{text: text, line: 1}
	v, err := p.value(0)
	if p.space(); err == nil && p.at < len(text) {
		err = p.expected("the end of the file")
	}
	return v, err
}

// From reads JSON that is known to be sound. Anything else is null.
func From(data json.RawMessage) Value {
	v, err := ParseJSON(string(data))
	if err != nil {
		return Value{}
	}
	return v
}

type jsonParser struct {
	text     string
	at, line int
	// items and keys hold the members of the containers that are open.
	items []Value
	keys  []string
}

func (p *jsonParser) expected(what string) error {
	if p.at >= len(p.text) {
		return &SyntaxError{p.line, "the JSON is cut short: expected " + what}
	}
	found, _, _ := strings.Cut(p.text[p.at:min(p.at+20, len(p.text))], "\n")
	return &SyntaxError{p.line, fmt.Sprintf("not valid JSON: expected %s, found %q", what, found)}
}

func (p *jsonParser) space() {
	for ; p.at < len(p.text); p.at++ {
		switch p.text[p.at] {
		case '\n':
			p.line++
		case ' ', '\t', '\r':
		default:
			return
		}
	}
}

func (p *jsonParser) take(token string) bool {
	p.space()
	if p.at >= len(p.text) || p.text[p.at] != token[0] || !strings.HasPrefix(p.text[p.at:], token) {
		return false
	}
	p.at += len(token)
	return true
}

func (p *jsonParser) value(depth int) (Value, error) {
	switch {
	case depth > maxDepth:
		return Value{}, &SyntaxError{p.line, fmt.Sprintf("nested more than %d deep", maxDepth)}
	case p.take(`"`):
		s, err := p.string()
		return Of(s), err
	case p.take("{"):
		return p.container(Object, "}", depth)
	case p.take("["):
		return p.container(List, "]", depth)
	case p.take("null"):
		return Value{}, nil
	case p.take("true"):
		return Value{Kind: Bool, Str: "true"}, nil
	case p.take("false"):
		return Value{Kind: Bool, Str: "false"}, nil
	case p.take("NaN"):
		return Value{Kind: Float, Num: math.NaN()}, nil
	case p.take("Infinity"):
		return Value{Kind: Float, Num: math.Inf(1)}, nil
	case p.take("-Infinity"):
		return Value{Kind: Float, Num: math.Inf(-1)}, nil
	}
	return p.number()
}

func (p *jsonParser) container(kind Kind, closer string, depth int) (Value, error) {
	v := Value{Kind: kind, Line: p.line}
	items, keys := len(p.items), len(p.keys)
	for !p.take(closer) {
		if len(p.items) > items && !p.take(",") {
			return v, p.expected("a comma or " + closer)
		}
		if kind == Object {
			if err := p.key(); err != nil {
				return v, err
			}
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return v, err
		}
		p.items = append(p.items, item)
	}
	v.Items, v.Keys = append([]Value(nil), p.items[items:]...), append([]string(nil), p.keys[keys:]...)
	p.items, p.keys = p.items[:items], p.keys[:keys]
	v.dropRepeatedKeys()
	return v, nil
}

func (p *jsonParser) key() error {
	if !p.take(`"`) {
		return p.expected("a key in double quotes")
	}
	key, err := p.string()
	if err == nil && !p.take(":") {
		err = p.expected("a colon")
	}
	p.keys = append(p.keys, key)
	return err
}

// dropRepeatedKeys keeps a repeated key's last value in its first position.
func (v *Value) dropRepeatedKeys() {
	if len(v.Keys) < 2 {
		return
	}
	first, kept := make(map[string]int, 8), 0
	for i, key := range v.Keys {
		at, repeated := first[key]
		if !repeated {
			at, first[key] = kept, kept
			kept++
		}
		v.Keys[at], v.Items[at] = key, v.Items[i]
	}
	v.Keys, v.Items = v.Keys[:kept], v.Items[:kept]
}

func (p *jsonParser) string() (string, error) {
	start, escaped := p.at, false
	for ; p.at < len(p.text) && p.text[p.at] >= ' '; p.at++ {
		switch p.text[p.at] {
		case '\\':
			escaped = true
			p.at++
		case '"':
			p.at++
			s := p.text[start : p.at-1]
			if escaped {
				return p.unescape(p.text[start-1 : p.at])
			}
			return s, nil
		}
	}
	return "", p.expected("a closing quote")
}

func (p *jsonParser) unescape(quoted string) (s string, _ error) {
	if json.Unmarshal([]byte(quoted), &s) != nil {
		return "", &SyntaxError{p.line, `not valid JSON: a string has a bad escape; write a backslash as \\`}
	}
	return s, nil
}

func (p *jsonParser) number() (Value, error) {
	end := p.at
	for end < len(p.text) && strings.IndexByte("0123456789+-.eE", p.text[end]) >= 0 {
		end++
	}
	literal := p.text[p.at:end]
	if !json.Valid([]byte(literal)) {
		return Value{}, p.expected("a value")
	}
	p.at = end
	n, _ := strconv.ParseFloat(literal, 64)
	if strings.ContainsAny(literal, ".eE") {
		return Value{Kind: Float, Num: n}, nil
	} else if n == 0 {
		return Value{Kind: Int, Str: "0"}, nil
	}
	return Value{Kind: Int, Str: literal, Num: n}, nil
}
