package textfile

import (
	"fmt"
	"strings"
	"unicode"
)

// Invisible reports whether a character passes for a plain space, or for nothing, without being either.
func Invisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}

// YAMLSlip finds what pasting or an editor left in YAML that does not parse, which a parser's own
// message does not name. It gives the line and the mend, or 0.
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
