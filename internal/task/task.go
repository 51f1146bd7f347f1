// Package task reads a task: its front matter, and the kind, acceptance criteria and images that its Markdown implies.
package task

import (
	"cmp"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/textfile"
)

// A Task is a Markdown file with optional YAML front matter. Its Markdown is parsed only by the methods that need it.
type Task struct {
	config.FrontMatter
	// Body is the Markdown without the front matter.
	Body string
	// Text is the whole file.
	Text string
}

var (
	// A rule that is followed by prose is Markdown, so front matter must begin with a key or a comment.
	frontMatterStart = lazy.Regexp(`^\s*---[ \t]*\n(?:\s*#.*\n)*\s*(?:["']?[\w-]+["']?[ \t]*:|\{|---)`)
	frontMatterEnd   = lazy.Regexp(`(?m)^(?:---|\.\.\.)[\t\p{Zs}]*$`)
	openingRule      = lazy.Regexp(`^[\s\p{Zs}]*---[\t\p{Zs}]*\n`)
	checksKey        = lazy.Regexp(`(?m)^(?:gates|state|holdout):[\t\p{Zs}]*(?:\[|\n[\s\p{Zs}]*-)`)
)

const neverEnds = "the front matter that starts here never ends; close it with a line of ---"

// hasFrontMatter also goes by a list of checks, so that an odd first line cannot turn them into prose.
func hasFrontMatter(text string) bool {
	opening := openingRule().FindString(text)
	if frontMatterStart().MatchString(text) || opening == "" {
		return opening != ""
	}
	rest := text[len(opening):]
	end := frontMatterEnd().FindStringIndex(rest)
	return end != nil && checksKey().MatchString(rest[:end[0]]) && !strings.Contains(rest[:end[0]], "```")
}

// Parse reads the text of a task. The name is for messages.
func Parse(name, text string) (Task, error) {
	text, err := textfile.DecodeAtMost(name, []byte(text), config.MaxSize)
	if err != nil {
		return Task{}, err
	}
	task := Task{Text: text, Body: text}
	if hasFrontMatter(text) {
		opening := strings.Index(text, "---")
		start := opening + strings.IndexByte(text[opening:], '\n') + 1
		offset := strings.Count(text[:start], "\n")
		end := frontMatterEnd().FindStringIndex(text[start:])
		if end == nil {
			return Task{}, &config.Error{File: name, Line: offset, Problem: neverEnds}
		}
		if task.FrontMatter, err = config.ParseFrontMatter(name, text[start:start+end[0]], offset); err != nil {
			return Task{}, err
		}
		task.Body = text[start+end[1]:]
	}
	task.Body = strings.TrimSpace(task.Body)
	firstLine, _, _ := strings.Cut(task.Body, "\n")
	task.Title = plain.Line(cmp.Or(task.Title, strings.TrimLeft(firstLine, "# ")), 100)
	return task, nil
}

// Shown is all that an agent may be shown: the Markdown, under any front matter that is not flow's.
func (t Task) Shown() string {
	if t.Foreign == "" {
		return t.Body
	}
	return strings.TrimSpace("---\n" + strings.TrimRight(t.Foreign, "\n") + "\n---\n\n" + t.Body)
}
