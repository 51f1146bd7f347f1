package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lazy"
	"go.yaml.in/yaml/v3"
)

// Invisible reports whether a character passes for a plain space, or for nothing, without being either.
func Invisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}

// A YAMLError is a fault at a line of a YAML text.
type YAMLError struct {
	Line    int
	Problem string
}

func (e *YAMLError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Problem) }

var yamlPlace = lazy.Regexp(`^(?:yaml: )?(?:line (\d+): )?`)

// YAML returns the root of a text's one document, which is an empty mapping if there is none.
func YAML(text string) (*yaml.Node, *YAMLError) {
	documents := yaml.NewDecoder(strings.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return cmp.Or(root, &yaml.Node{Kind: yaml.MappingNode, Line: 1}), nil
		case err != nil:
			return nil, explainYAML(text, err)
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, &YAMLError{document.Line, "a second YAML document starts here; remove the --- line"}
		default:
			root = document.Content[0]
		}
	}
}

func explainYAML(text string, err error) *YAMLError {
	place := yamlPlace().FindStringSubmatch(err.Error())
	line, fix := YAMLSlip(text)
	if line == 0 {
		line, _ = strconv.Atoi(place[1])
		fix = "check the indentation, and put single quotes around a value that holds ': ' or starts with a symbol"
	}
	return &YAMLError{max(line, 1), fmt.Sprintf("not valid YAML (%s); %s", err.Error()[len(place[0]):], fix)}
}

// YAMLSlip finds what pasting or an editor left in YAML that does not parse, which a parser's own
// message does not name. It gives the line and the fix, or 0.
func YAMLSlip(text string) (int, string) {
	for i, line := range strings.Split(text, "\n") {
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		if strings.HasPrefix(line, "```") {
			return i + 1, "remove the ``` lines, which belong to Markdown"
		} else if strings.HasPrefix(indent, "\t") && strings.TrimSpace(line) != "" {
			return i + 1, "indent with spaces, not tabs"
		}
		// Only the indentation, the key and the space after it are structure.
		previous := ' '
		for _, r := range line {
			if Invisible(r) {
				return i + 1, fmt.Sprintf("retype the invisible character %U as a plain space", r)
			} else if previous == ':' || r == '#' {
				break
			}
			previous = r
		}
	}
	return 0, ""
}
