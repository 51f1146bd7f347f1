package jsonv

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// MaxDepth limits nesting.
const MaxDepth = 1000

// A SyntaxError says where a text stops being JSON.
type SyntaxError struct {
	Line    int32
	Problem string
}

func (e *SyntaxError) Error() string { return e.Problem }

// A Parser reads one document after another. A value is good until the next call, but its strings last.
type Parser struct {
	text string
	at   int
	line int32
	// nonFinite admits NaN and Infinity.
	nonFinite bool
	// open holds the items of unfinished containers, and done those of finished ones.
	open, done []Value
}

// Parse reads a whole document. Of a repeated key the last value counts.
func Parse(text string) (Value, error) { return new(Parser).Parse(text) }

// Parse reads a whole document, reusing the memory of the one before.
func (p *Parser) Parse(text string) (Value, error) {
	value, _, err := p.Prefix(text)
	if p.skipSpace(); err == nil && p.at < len(text) {
		return Value{}, p.expected("the end")
	}
	return value, err
}

// Prefix reads the value that text starts with, and says how many bytes it read.
func (p *Parser) Prefix(text string) (Value, int, error) {
	p.text, p.at, p.line, p.open, p.done = text, 0, 1, p.open[:0], p.done[:0]
	value, err := p.value(0)
	return value, p.at, err
}

func (p *Parser) expected(what string) error {
	if p.at >= len(p.text) {
		return &SyntaxError{p.line, "the text is cut short where " + what + " should be"}
	}
	return &SyntaxError{p.line, fmt.Sprintf("found %q where %s should be", p.text[p.at:min(p.at+12, len(p.text))], what)}
}

// skipSpace returns the next byte that counts, or 0 at the end.
func (p *Parser) skipSpace() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c == '\n' {
			p.line++
		} else if c != ' ' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *Parser) value(depth int) (Value, error) {
	switch p.skipSpace() {
	case '{':
		return p.container(Object, '}', depth)
	case '[':
		return p.container(Array, ']', depth)
	case '"':
		text, err := p.quoted()
		return Value{Kind: String, Line: p.line, Text: text}, err
	}
	rest := p.text[p.at:]
	kind, length := Number, numberLength(rest)
	switch {
	case length > 0:
	case strings.HasPrefix(rest, "true"):
		kind, length = Bool, 4
	case strings.HasPrefix(rest, "false"):
		kind, length = Bool, 5
	case strings.HasPrefix(rest, "null"):
		p.at += len("null")
		return Value{Kind: Null, Line: p.line}, nil
	case p.nonFinite && strings.HasPrefix(rest, "NaN"):
		length = len("NaN")
	case p.nonFinite && strings.HasPrefix(strings.TrimPrefix(rest, "-"), "Infinity"):
		length = strings.IndexByte(rest, 'y') + 1
	default:
		return Value{}, p.expected("a value")
	}
	p.at += length
	return Value{Kind: kind, Line: p.line, Text: rest[:length]}, nil
}

func (p *Parser) container(kind Kind, closer byte, depth int) (Value, error) {
	if depth >= MaxDepth {
		return Value{}, &SyntaxError{p.line, fmt.Sprintf("nested more than %d deep", MaxDepth)}
	}
	p.at++
	first, line := len(p.open), p.line
	for p.skipSpace() != closer {
		if len(p.open) > first {
			if p.skipSpace() != ',' {
				return Value{}, p.expected("a comma or " + string(closer))
			}
			p.at++
		}
		key, err := p.key(kind)
		if err != nil {
			return Value{}, err
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		p.open = append(p.open, item.As(key))
	}
	p.at++
	items := p.open[first:]
	if kind == Object {
		items = LastOfEachKey(items)
	}
	start := len(p.done)
	p.done, p.open = append(p.done, items...), p.open[:first]
	return Value{Kind: kind, Line: line, Items: slices.Clip(p.done[start:])}, nil
}

func (p *Parser) key(container Kind) (string, error) {
	if container != Object {
		return "", nil
	} else if p.skipSpace() != '"' {
		return "", p.expected("a key in double quotes")
	}
	key, err := p.quoted()
	if err == nil && p.skipSpace() != ':' {
		return "", p.expected("a colon")
	}
	p.at++
	return key, err
}

// LastOfEachKey keeps, in place, a repeated key's last value in its first position.
func LastOfEachKey(members []Value) []Value {
	var places map[string]int
	if len(members) > 32 {
		places = make(map[string]int, len(members))
	}
	kept := members[:0]
	for _, member := range members {
		place := places[member.Key] - 1
		for i := 0; places == nil && i < len(kept); i++ {
			if kept[i].Key == member.Key {
				place = i
			}
		}
		if place >= 0 {
			kept[place] = member
		} else if kept = append(kept, member); places != nil {
			places[member.Key] = len(kept)
		}
	}
	return kept
}

func (p *Parser) quoted() (string, error) {
	start, escaped := p.at, false
	for i := start + 1; i < len(p.text) && p.text[i] >= ' '; i++ {
		if p.text[i] == '\\' {
			escaped = true
			i++
		} else if p.text[i] == '"' && !escaped {
			p.at = i + 1
			return p.text[start+1 : i], nil
		} else if p.text[i] == '"' {
			var text string
			if json.Unmarshal([]byte(p.text[start:i+1]), &text) != nil {
				return "", &SyntaxError{p.line, `a string has a bad escape; write a backslash as \\`}
			}
			p.at = i + 1
			return text, nil
		}
	}
	return "", &SyntaxError{p.line, "a string is not closed, or holds a control character"}
}
