// Package prompts holds what flow says to models, as readable files.
package prompts

import (
	"embed"
	"strings"
)

//go:embed *.md
var files embed.FS

// Get returns the prompt in NAME.md, or "" if there is none.
func Get(name string) string {
	text, _ := files.ReadFile(name + ".md")
	return strings.TrimSpace(string(text))
}
