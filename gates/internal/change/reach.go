package change

import (
	"iter"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

// A Reach is how far the code that test files gained outside their tests can act.
type Reach struct {
	// Files gained helpers, tables or set-up, or other imports, which any of their tests may use.
	Files []string
	// Beyond means that some of it acts by itself, as Go's init does, and so may change how other files' tests end.
	Beyond bool
}

// Reach reads the changed test files.
func (a *Analysis) Reach() (reach Reach) {
	uses := map[string]int{}
	for _, f := range a.changed[Test] {
		for _, token := range f.new().Tokens {
			uses[token.Text]++
		}
	}
	for _, f := range a.changed[Test] {
		added := map[int]bool{}
		now, _ := outsideTests(f, f.new())
		f.added(func(line int, _ string) { added[line] = true })
		if !hasTests(f.new()) || rebindsNames(f) || slices.ContainsFunc(now, func(t source.Token) bool { return added[t.Line] }) {
			reach.Files = append(reach.Files, f.Path)
		}
		for statement := range statementsOf(f.new(), now) {
			isNew := slices.ContainsFunc(statement, func(t source.Token) bool { return added[t.Line] })
			reach.Beyond = reach.Beyond || isNew && !holdsTests(f.new(), statement) && !declaresUsedName(statement, uses)
		}
	}
	return reach
}

// rebindsNames reports whether a file's imports changed in more than a quoted path that was added, which in Go can hide no other name.
func rebindsNames(f *file) bool {
	_, before := outsideTests(f, f.old())
	_, after := outsideTests(f, f.new())
	old, now := source.Texts(before), source.Texts(after)
	return !isSubsequence(old, now) || slices.ContainsFunc(without(now, old), func(text string) bool { return !strings.Contains(`"()`, text[:1]) })
}

// statementsOf cuts tokens before each word that starts a line with no indentation. What marks a definition is left out.
func statementsOf(f *source.File, tokens []source.Token) iter.Seq[[]source.Token] {
	startsLine := func(t source.Token) bool { return t.Start == 0 || f.Text[t.Start-1] == '\n' }
	return func(yield func([]source.Token) bool) {
		for from, i := 0, 1; i <= len(tokens); i++ {
			if i < len(tokens) && (!startsLine(tokens[i]) || tokens[i].Kind != source.Word && tokens[i].Text != "@") {
				continue
			} else if tokens[from].Kind == source.Word && !yield(tokens[from:i]) {
				return
			}
			from = i
		}
	}
}

// holdsTests finds a class or a group, by a test that is indented under its first line.
func holdsTests(f *source.File, statement []source.Token) bool {
	at := slices.IndexFunc(f.Definitions(), func(d source.Definition) bool { return d.IsTest && d.Line() > statement[0].Line })
	if at < 0 {
		return false
	}
	first := f.Definitions()[at].Tokens[0]
	return !slices.ContainsFunc(f.Tokens, func(t source.Token) bool {
		return t.Start > statement[0].Start && t.Start <= first.Start && t.Kind == source.Word && f.Text[t.Start-1] == '\n'
	})
}

// declaresUsedName is true of `def helper(` and `rows = `, if the name comes again. It is false of `patch(` and `shop.fee = `.
func declaresUsedName(statement []source.Token, uses map[string]int) bool {
	at := slices.IndexFunc(statement, func(t source.Token) bool { return t.Kind != source.Word })
	switch {
	case at < 0, statement[at].Text == "{":
		return true
	case statement[at].Text == ".", statement[at].Text == "[" && at == 1:
		return false
	case statement[at].Text == "(" && at == 1:
		return statement[0].Text == "func" // A method.
	}
	return statement[at-1].Text != "_" && uses[statement[at-1].Text] > 1
}
