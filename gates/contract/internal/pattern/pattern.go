// Package pattern matches regular expressions in Python's dialect, in which contracts are written.
package pattern

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/flow/flow/internal/lazy"
)

// timeout ends a search that backtracks without end.
const timeout = 5 * time.Second

// A Pattern is a compiled expression, safe for concurrent use.
type Pattern struct{ compiled *regexp2.Regexp }

// Compile reads a Python pattern.
func Compile(source string) (Pattern, error) {
	t := translator{rest: source, names: map[string]int{}}
	err := t.run()
	var compiled *regexp2.Regexp
	if err == nil {
		compiled, err = regexp2.Compile(string(t.out), regexp2.None)
	}
	if err != nil {
		reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "error parsing regexp: "), " in `")
		return Pattern{}, fmt.Errorf("the pattern %q is not valid: %s", source, reason)
	}
	compiled.MatchTimeout = timeout
	return Pattern{compiled}, nil
}

// Search reports whether the pattern matches somewhere in text.
func (p Pattern) Search(text string) (bool, error) {
	found, err := p.compiled.MatchString(text)
	if err != nil {
		return false, fmt.Errorf("the pattern ran for more than %s; remove its nested repeats", timeout)
	}
	return found, nil
}

var (
	repeat     = lazy.Regexp(`^(?:[*+?]|\{(?:\d+|\d*,\d*)\})`)
	flagGroup  = lazy.Regexp(`^\(\?([aimsux]*)(-[imsx]+)?([:)])`)
	namedGroup = lazy.Regexp(`^\(\?(P<|P=|\()([\pL\pN_]+)[>)]`)
	otherGroup = lazy.Regexp(`^\(\?(?:[=!>]|<[=!])`)
	longEscape = lazy.Regexp(`^\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})`)
)

// A translator rewrites Python's syntax as .NET's, which regexp2 reads, and refuses what only .NET has.
type translator struct {
	rest string
	out  []byte
	// Named groups become numbered ones, because .NET numbers them after the others.
	names  map[string]int
	groups int
	// atom is where the last thing that can be repeated starts in out, and open is where the open groups do.
	atom           int
	open           []int
	ascii, verbose bool
}

func (t *translator) emit(consumed int, text string) {
	t.rest, t.out = t.rest[consumed:], append(t.out, text...)
}

func (t *translator) run() (err error) {
	for t.rest != "" && err == nil {
		if times := repeat().FindString(t.rest); times != "" {
			t.repeat(times)
			continue
		}
		start := len(t.out)
		switch c := t.rest[0]; {
		case c == '\\':
			err = t.escape(false)
		case c == '[':
			err = t.class()
		case c == '(':
			err = t.group()
		case c == ')' && len(t.open) > 0:
			start, t.open = t.open[len(t.open)-1], t.open[:len(t.open)-1]
			t.emit(1, ")")
		case c == '#' && t.verbose:
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case c&0xC0 == 0x80:
			start = t.atom
			fallthrough
		default:
			t.emit(1, t.rest[:1])
		}
		t.atom = start
	}
	return err
}

func (t *translator) repeat(times string) {
	t.emit(len(times), strings.Replace(times, "{,", "{0,", 1))
	if strings.HasPrefix(t.rest, "?") {
		t.emit(1, "?")
	} else if strings.HasPrefix(t.rest, "+") {
		// A possessive repeat is an atomic group.
		t.out = append(t.out[:t.atom], "(?>"+string(t.out[t.atom:])...)
		t.emit(1, ")")
	}
}

func (t *translator) escape(inClass bool) error {
	if code := longEscape().FindString(t.rest); code != "" {
		t.emit(len(code), `\x{`+code[2:]+"}")
		return nil
	} else if len(t.rest) < 2 {
		return errors.New("it ends in a backslash")
	}
	c := t.rest[1]
	asciiClass := map[byte]string{'d': "0-9", 'w': "a-zA-Z0-9_", 's': `\x20\t-\r`}[c|0x20]
	switch isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'; {
	case c == 'Z' && !inClass:
		t.emit(2, `\z`)
	case t.ascii && isLetter && asciiClass != "" && inClass:
		t.emit(2, asciiClass)
	case t.ascii && isLetter && asciiClass != "":
		t.emit(2, map[bool]string{true: "[", false: "[^"}[c >= 'a']+asciiClass+"]")
	case isLetter && !strings.ContainsRune("AbBdDsSwWafnrtv", rune(c)):
		return fmt.Errorf(`bad escape \%c`, c)
	case c >= 0x80:
		t.emit(1, "")
	case c == '_' || c == '<' || c == '\'':
		t.emit(2, string(c))
	default:
		t.emit(2, t.rest[:2])
	}
	return nil
}

// class keeps \W, \D and \S out of the brackets, where regexp2 ignores the categories that follow them.
func (t *translator) class() error {
	start, negated := len(t.out), strings.HasPrefix(t.rest, "[^")
	t.rest = strings.TrimPrefix(t.rest[1:], "^")
	var complements []string
	for first := true; t.rest != ""; first = false {
		switch c := t.rest[0]; {
		case c == ']' && !first:
			t.rest, t.out = t.rest[1:], append(t.out[:start], joinClass(string(t.out[start:]), complements, negated)...)
			return nil
		case c == '[' || c == ']' || c == '^':
			t.emit(1, `\`+string(c))
		case c == '\\':
			mark, complement := len(t.out), len(t.rest) > 1 && strings.Contains("WDS", t.rest[1:2])
			if err := t.escape(!complement); err != nil {
				return err
			} else if complement {
				complements, t.out = append(complements, string(t.out[mark:])), t.out[:mark]
			}
		default:
			t.emit(1, t.rest[:1])
		}
	}
	return errors.New("a [ is not closed")
}

func joinClass(members string, complements []string, negated bool) string {
	if complements == nil && negated {
		return "[^" + members + "]"
	} else if complements == nil {
		return "[" + members + "]"
	} else if members != "" {
		complements = append(complements, "["+members+"]")
	}
	either := strings.Join(complements, "|")
	if negated {
		return "(?:(?!" + either + ")(?s:.))"
	}
	return "(?:(?=" + either + ")(?s:.))"
}

func (t *translator) group() error {
	start, opens := len(t.out), true
	flags, named, other := flagGroup().FindStringSubmatch(t.rest), namedGroup().FindStringSubmatch(t.rest), otherGroup().FindString(t.rest)
	switch {
	case !strings.HasPrefix(t.rest, "(?"):
		t.groups++
		t.emit(1, "(")
	case strings.HasPrefix(t.rest, "(?#") && strings.Contains(t.rest, ")"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
		opens = false
	case other != "":
		t.emit(len(other), other)
	case flags != nil:
		if opens = flags[3] == ":"; !opens && strings.TrimSpace(strings.NewReplacer("(?", "", ")", "", "i", "", "m", "", "s", "", "x", "").Replace(string(t.out))) != "" {
			return errors.New("global flags must come first")
		}
		t.ascii, t.verbose = t.ascii || !opens && strings.Contains(flags[1], "a"), t.verbose || !opens && strings.Contains(flags[1], "x")
		t.emit(len(flags[0]), strings.TrimPrefix(strings.NewReplacer("a", "", "u", "").Replace(flags[0]), "(?)"))
	case named == nil:
		return errors.New("unknown kind of group; a named one is (?P<name>...)")
	case named[1] == "P<":
		t.groups++
		t.names[named[2]] = t.groups
		t.emit(len(named[0]), "(")
	default:
		number, err := strconv.Atoi(named[2])
		if err != nil {
			number = t.names[named[2]]
		}
		if number == 0 {
			return fmt.Errorf("no group is named %s", named[2])
		}
		opens = named[1] == "("
		t.emit(len(named[0]), fmt.Sprintf(map[bool]string{true: "(?(%d)", false: `\k<%d>`}[opens], number))
	}
	if opens {
		t.open = append(t.open, start)
	}
	return nil
}
