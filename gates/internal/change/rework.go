package change

import (
	"slices"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
)

// findReworkedTests finds edits to helpers, tables and set-up that several tests may share.
func (a *Analysis) findReworkedTests() {
	kept, sharedNow := map[string]int{}, map[*file][]string{}
	for _, f := range a.changed[Test] {
		sharedNow[f] = shared(f, f.new())
		for _, text := range sharedNow[f] {
			kept[text]++
		}
	}
	for _, f := range a.changed[Test] {
		if f.Added {
			continue
		}
		old := renamed(shared(f, f.old()), a.renames)
		unreadable := len(f.old().Tokens) == 0 && f.before != ""
		_, editsExamples := f.mixed.(docExamples)
		now := sharedNow[f]
		bypassed := !f.Deleted && isSubsequence(old, now) && switchedOff(f, old, now)
		// In a file without separate tests, quotes or indentation may be all that changed.
		respelled := !hasTests(f.old()) && slices.Equal(source.Texts(f.old().Tokens), source.Texts(f.new().Tokens)) && !source.SameCode(f.old(), f.new())
		if unreadable || editsExamples || exceeds(old, kept) || bypassed || respelled || slices.Contains(a.Unsure, f.Path) {
			a.rework(f)
		}
	}
}

// exceeds reports whether some text is there more often than counted.
func exceeds(texts []string, counts map[string]int) bool {
	seen := map[string]int{}
	return slices.ContainsFunc(texts, func(text string) bool {
		seen[text]++
		return seen[text] > counts[text]
	})
}

// switchedOff is about files without separate tests, such as scripts; elsewhere new helpers bring such words along.
func switchedOff(f *file, old, now []string) bool {
	return !hasTests(f.old()) && (!onlyExtended(old, now) || slices.Contains(without(now, old), "exit"))
}

// shared returns a test file's code outside its tests and imports.
func shared(f *file, parsed *source.File) []string {
	code, _ := outsideTests(f, parsed)
	return source.Texts(code)
}

func outsideTests(f *file, parsed *source.File) (code, imports []source.Token) {
	var ranges [][2]int
	for _, d := range parsed.Definitions() {
		if d.IsTest {
			ranges = append(ranges, [2]int{d.Tokens[0].Start, d.Tokens[len(d.Tokens)-1].End})
		}
	}
	tests, inline := newSpans(ranges), newSpans(parsed.InlineTests())
	importLine, depth := 0, 0
	for _, token := range parsed.Tokens {
		if f.role == Source && !inline.has(token.Start) || tests.has(token.Start) {
			continue
		}
		if token.Kind == source.Word && slices.Contains([]string{"import", "from", "use", "package", "require", "include"}, token.Text) && depth == 0 {
			importLine = token.Line
		}
		if token.Line != importLine && depth == 0 {
			code = append(code, token)
		} else if imports = append(imports, token); token.Text == "(" || token.Text == "{" {
			depth++
		} else if (token.Text == ")" || token.Text == "}") && depth > 0 {
			depth, importLine = depth-1, token.Line
		}
	}
	return code, imports
}

func (a *Analysis) findReworkedFixtures() {
	for _, f := range a.changed[Fixture] {
		if to := a.Moved[f.Path]; !f.Added && (to == "" || a.input.Tree.Text(to) != f.before) {
			a.rework(f)
		}
	}
}

func (a *Analysis) rework(f *file) {
	before, after := replacedLines(f.diff())
	a.Reworked = append(a.Reworked, facts.Rework{File: f.Path, Before: before, After: after})
}
