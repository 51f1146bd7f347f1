package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/wire"
)

const replyForm = `relay reply DIR <<'END_OF_REPLY'
Words, if any, come first. Then any number of calls:
@@ tool_name
@ argument a value of one line
@ other_argument
A value of many lines, as it is, with no escaping.
@@ next_tool
END_OF_REPLY

A value of many lines loses its last line break, so end a file's content with an empty line.
Write a value that is no string as JSON. Write \@ for an @ that starts a line of a value and is followed by a space or by @.`

var (
	callLine     = regexp.MustCompile(`^@@ ([\w.-]+)\s*$`)
	argumentLine = regexp.MustCompile(`^@ ([\w.-]+)(?: (.*))?$`)
	escapedLine  = regexp.MustCompile(`^\\+@[@ ]`)
)

// A block is the lines under a heading, and the rest of the heading's own line.
type block struct {
	name, inline string
	lines        []string
}

// split cuts lines at each heading, and also gives those before the first.
func split(lines []string, heading *regexp.Regexp) (before []string, blocks []block) {
	for _, line := range lines {
		if found := heading.FindStringSubmatch(line); found != nil {
			blocks = append(blocks, block{name: found[1], inline: strings.Join(found[2:], "")})
		} else if last := len(blocks) - 1; last >= 0 {
			blocks[last].lines = append(blocks[last].lines, line)
		} else {
			before = append(before, line)
		}
	}
	return before, blocks
}

func join(lines []string) string {
	for i, line := range lines {
		if escapedLine.MatchString(line) {
			lines[i] = line[1:]
		}
	}
	return strings.Join(lines, "\n")
}

func parseReply(text string, request wire.Request) (wire.Reply, error) {
	if strings.TrimSpace(text) == "" {
		return wire.Reply{}, errors.New("the reply is empty")
	}
	words, calls := split(strings.Split(strings.TrimSuffix(text, "\n"), "\n"), callLine)
	reply := wire.Reply{Text: strings.TrimSpace(join(words))}
	for _, call := range calls {
		tool := request.Offers(call.name)
		if tool == nil {
			return reply, fmt.Errorf("the request offers no tool %s", call.name)
		}
		arguments, err := parseArguments(call.lines, tool.Schema)
		if err != nil {
			return reply, fmt.Errorf("%s: %w", call.name, err)
		}
		reply.Calls = append(reply.Calls, wire.Call{Name: call.name, Arguments: arguments})
	}
	return reply, nil
}

// parseArguments gives a call's JSON. The schema says which values are text.
func parseArguments(lines []string, schema json.RawMessage) (string, error) {
	var tool struct{ Properties map[string]json.RawMessage }
	if err := json.Unmarshal(schema, &tool); err != nil {
		return "", fmt.Errorf("its schema: %w", err)
	}
	stray, blocks := split(lines, argumentLine)
	if text := strings.TrimSpace(join(stray)); text != "" {
		return "", fmt.Errorf("%.40q needs a line `@ argument` before it", text)
	}
	arguments := map[string]any{}
	for _, b := range blocks {
		property, known := tool.Properties[b.name]
		if !known {
			return "", fmt.Errorf("it has no argument %s, only %v", b.name, slices.Sorted(maps.Keys(tool.Properties)))
		} else if arguments[b.name] != nil {
			return "", fmt.Errorf("%s is given twice", b.name)
		}
		value := join(b.lines)
		if b.inline != "" {
			value = strings.TrimRight(b.inline+"\n"+value, "\n")
		}
		switch {
		case takesText(property):
			arguments[b.name] = value
		case json.Valid([]byte(value)):
			arguments[b.name] = json.RawMessage(value)
		default:
			return "", fmt.Errorf("%s must be JSON, as in %s", b.name, property)
		}
	}
	content, err := json.Marshal(arguments)
	return string(content), err
}

func takesText(property json.RawMessage) bool {
	schema, _ := jsonv.ParsePython(string(property)) // It was read as JSON already.
	kind := schema.Get("type")
	return kind.Absent() || kind.Text == "string" || slices.ContainsFunc(kind.Elements(), func(v jsonv.Value) bool { return v.Text == "string" })
}
