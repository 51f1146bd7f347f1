package change

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var toDoMark = lazy.Regexp(`(?:\b(?:TODO|FIXME)\b|^(?i:todo|fixme|xxx)\s*:|^@todo\b)(?:\([^)]*\))?\W*`)

// findToDos lists the notes of work to do that the product gained.
func (a *Analysis) findToDos() {
	a.changedProduct(func(f *file, added map[int]bool, inline spans) {
		code := f.new()
		comments := commentsOf(code)
		for n, c := range comments {
			if !added[c.line] || isVendored(f.Path) || c.next > 0 && inline.has(code.Tokens[c.next-1].Start) {
				continue
			}
			mark := toDoMark().FindStringIndex(c.text)
			if mark == nil {
				continue
			}
			note := c.text[mark[1]:]
			if n+1 < len(comments) && note == "" && comments[n+1].line == c.line+1 {
				note = comments[n+1].text
			}
			if function := functionOf(code, c); a.gained(c.text) && !a.isStub(f, function) {
				a.signal(facts.ToDo, f, c.line, c.text, function.Name)
				a.Signals[len(a.Signals)-1].About = plain.Line(note, 200)
			}
		}
	})
}

// gained reports whether the changed files hold a text more often than before.
func (a *Analysis) gained(text string) bool {
	more := 0
	for _, f := range a.files {
		more += strings.Count(f.after, text) - strings.Count(f.before, text)
	}
	return more > 0
}

// functionOf finds the function that a comment is in or stands over.
func functionOf(f *source.File, c comment) source.Definition {
	for _, d := range f.Definitions() {
		if f.Index(d.Tokens[0].Start) == c.next && f.Column(c.next) > indentOf(f.Text, c.line) {
			return d
		}
	}
	if function := functionAt(f, c.next); function.Name != "" || !f.Language.Indented || indentOf(f.Text, c.line) == 0 {
		return function
	}
	return functionAt(f, max(0, c.next-1))
}
