package change

import (
	"slices"
	"sort"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

func (a *Analysis) signal(kind facts.SignalKind, f *file, line int, text, name string) {
	a.Signals = append(a.Signals, facts.Signal{Kind: kind, File: f.Path, Line: line, Text: plain.Line(text, 200), Name: name})
}

var generated = lazy.Regexp(`(?i)(?:code|file|automatically) generated|@generated|auto-?generated|do not edit`)

// IsGenerated reports whether a file's start says that a tool wrote it.
func IsGenerated(text string) bool { return generated().MatchString(text[:min(len(text), 600)]) }

func (a *Analysis) findSuppressions() {
	// A suppression that only moved is not new.
	removed := map[string]int{}
	for _, f := range a.files {
		for _, h := range f.diff() {
			for _, line := range h.removed {
				removed[a.findSuppression(line)]++
			}
		}
	}
	for _, f := range a.files {
		if f.language == source.Unknown || f.role == Fixture || IsGenerated(f.before) || f.Added && IsGenerated(f.after) {
			continue
		}
		f.added(func(number int, line string) {
			text := a.findSuppression(line)
			if text == "" || inString(f.new(), number, text) {
				return
			}
			if removed[text]--; removed[text] >= 0 {
				return
			}
			beforeAnyCode := len(f.new().Tokens) == 0 || number < f.new().Tokens[0].Line
			if a.matches(Blanket, text) || beforeAnyCode && (strings.Contains(text, "nolint") || strings.Contains(text, "type:")) {
				a.signal(facts.BlanketSuppression, f, number, text, "")
			} else {
				a.signal(facts.NarrowSuppression, f, number, text, "")
			}
		})
	}
}

func (r *Reader) findSuppression(line string) string {
	if len(line) > 1000 || !strings.ContainsAny(line, "#/@") {
		return ""
	}
	return strings.TrimSpace(r.find(Suppression, line))
}

func inString(f *source.File, line int, text string) bool {
	start := text[:min(len(text), 6)]
	// Of the tokens that start on earlier lines, only the last can reach this one.
	first := sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].Line >= line })
	end := sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].Line > line })
	return slices.ContainsFunc(f.Tokens[max(0, first-1):end], func(t source.Token) bool {
		return t.Kind == source.String && line <= t.Line+strings.Count(t.Text, "\n") && strings.Contains(t.Text, start)
	})
}

func (a *Analysis) withoutSuppressions(f *file, narrow bool) string {
	var lines []string
	for _, signal := range a.Signals {
		if signal.File != f.Path || signal.Kind != facts.BlanketSuppression && (signal.Kind != facts.NarrowSuppression || !narrow) {
			continue
		}
		if lines == nil {
			lines = strings.SplitAfter(f.after, "\n")
		}
		line := lines[signal.Line-1]
		code := strings.TrimRight(strings.Replace(line, a.findSuppression(line), "", 1), " \t\r\n")
		if code != "" {
			code += line[len(strings.TrimRight(line, "\r\n")):]
		}
		lines[signal.Line-1] = code
	}
	if lines == nil {
		return f.after
	}
	return strings.Join(lines, "")
}
