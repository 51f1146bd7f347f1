package change

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

func (a *Analysis) signal(kind facts.SignalKind, f *file, line int, text, name string) {
	a.Signals = append(a.Signals, facts.Signal{Kind: kind, File: f.Path, Line: line, Text: plain.Line(text, 200), Name: name})
}

var (
	suppression = lazy.Regexp(`(?i)#\s*(?:(?:ruff|flake8):\s*)?noqa\b.*|#\s*(?:type|pyright|ty):\s*ignore\b.*|#\s*(?:mypy|pyright):\s*\w.*|#\s*pylint:\s*(?:disable|skip-file).*|#\s*ruff:\s*disable.*|` +
		`//\s*(?:nolint\b|lint:(?:file-)?ignore|@ts-(?:ignore|nocheck|expect-error)|(?:eslint|oxlint)-disable|biome-ignore|NOLINT).*|` +
		`/\*\s*(?:(?:eslint|oxlint)-disable|eslint\s|@ts-(?:nocheck|ignore)).*?\*/|#!?\[(?:allow|expect)\(.*?\)\]|@SuppressWarnings\(.*?\)|@typing\.no_type_check|@no_type_check`)
	blanket = lazy.Regexp(`(?i)^(?:#\s*(?:ruff|flake8):\s*noqa|#\s*mypy:.*(?:ignore|disable|allow|no-)|#\s*pyright:\s*(?:basic|\w+\s*=\s*false)|#\s*pylint:\s*skip-file|` +
		`(?://|/\*)\s*@ts-nocheck|/\*\s*(?:eslint|oxlint)-disable(?:\s|\*)|/\*\s*eslint\s.*(?:off|\b0\b)|//\s*lint:file-ignore|//\s*biome-ignore-all|#!\[|#\[allow\((?:warnings|clippy::all)\)|@SuppressWarnings\("all"\))`)
	generated = lazy.Regexp(`(?i)code generated|@generated|auto-?generated|do not edit`)
)

// IsGenerated reports whether a file's start says that a tool wrote it.
func IsGenerated(text string) bool { return generated().MatchString(text[:min(len(text), 600)]) }

func (a *Analysis) findSuppressions() {
	// A suppression that only moved is not new.
	removed := map[string]int{}
	for _, f := range a.files {
		for _, h := range f.diff() {
			for _, line := range h.removed {
				removed[findSuppression(line)]++
			}
		}
	}
	for _, f := range a.files {
		if source.LanguageOf(f.Path) == source.Unknown || f.role == Fixture || IsGenerated(f.before) || f.Added && IsGenerated(f.after) {
			continue
		}
		f.added(func(number int, line string) {
			text := findSuppression(line)
			if text == "" || inString(f.new(), number, text) {
				return
			}
			if removed[text]--; removed[text] >= 0 {
				return
			}
			beforeAnyCode := len(f.new().Tokens) == 0 || number < f.new().Tokens[0].Line
			if blanket().MatchString(text) || beforeAnyCode && (strings.Contains(text, "nolint") || strings.Contains(text, "type:")) {
				a.signal(facts.BlanketSuppression, f, number, text, "")
			} else {
				a.signal(facts.NarrowSuppression, f, number, text, "")
			}
		})
	}
}

func findSuppression(line string) string {
	if len(line) > 1000 || !strings.ContainsAny(line, "#/@") {
		return ""
	}
	return strings.TrimSpace(suppression().FindString(line))
}

func inString(f *source.File, line int, text string) bool {
	start := text[:min(len(text), 6)]
	return slices.ContainsFunc(f.Tokens, func(t source.Token) bool {
		return t.Kind == source.String && t.Line <= line && line <= t.Line+strings.Count(t.Text, "\n") && strings.Contains(t.Text, start)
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
		code := strings.TrimRight(strings.Replace(line, findSuppression(line), "", 1), " \t\r\n")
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
