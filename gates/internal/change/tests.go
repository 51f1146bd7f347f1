package change

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/plain"
)

// A Fate is what became of a test's definition.
type Fate string

// The fates.
const (
	// Kept is the same test, perhaps renamed, moved, reformatted or following the source's renames.
	Kept Fate = "kept"
	// Extended has all of its old code, and additions that cannot turn a check off.
	Extended Fate = "extended"
	Edited   Fate = "edited"
	Gone     Fate = "gone"
	Added    Fate = "added"
)

// A TestEdit describes one test of a changed file.
type TestEdit struct {
	Fate Fate `json:"fate"`
	// Name and OldFile are the base's; NewName, File and Line are the judged tree's.
	Name    string `json:"name,omitempty"`
	OldFile string `json:"old_file,omitempty"`
	NewName string `json:"new_name,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Before and After are the lines that differ.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Trimmed means that assertions were cut out and nothing was put in their place.
	Trimmed bool `json:"trimmed,omitempty"`
	// LostCode means that what was taken out used something that the source no longer has.
	LostCode bool `json:"lost_code,omitempty"`
	// Absorbed means that a gone test's inputs and expected values are all in new or edited tests.
	Absorbed       bool `json:"absorbed,omitempty"`
	AssertsNothing bool `json:"asserts_nothing,omitempty"`
}

// A test is a definition, ready for comparing.
type test struct {
	source.Definition
	path, text string
	// code leaves out the name.
	code  []string
	taken bool
}

func testsOf(path string, file *source.File, renames map[string]string) []*test {
	var tests []*test
	for _, definition := range file.Definitions() {
		if !definition.IsTest {
			continue
		}
		head := slices.DeleteFunc(slices.Clone(definition.Head), func(t source.Token) bool { return strings.Trim(t.Text, `"`) == definition.Name })
		code := renamed(source.Texts(slices.Concat(head, definition.Body)), renames)
		tests = append(tests, &test{Definition: definition, path: path, text: file.TextOf(definition.Tokens), code: code})
	}
	return tests
}

// renamed also follows a rename into messages, such as "Parse(12) = %d".
func renamed(code []string, renames map[string]string) []string {
	for i, text := range code {
		if name, ok := renames[text]; ok {
			code[i] = name
		} else if strings.HasPrefix(text, `"`) {
			for old, name := range renames {
				code[i] = strings.ReplaceAll(code[i], old+"(", name+"(")
			}
		}
	}
	return code
}

func (a *Analysis) compareTests() {
	var before, after []*test
	balance := 0
	for _, f := range a.files {
		if f.checkChanged && f.checkRole == Test {
			old, now := testsOf(f.Path, f.old(), a.renames), testsOf(f.Path, f.new(), nil)
			before, after = append(before, old...), append(after, now...)
			balance += source.Assertions(f.new().Tokens) - source.Assertions(f.old().Tokens)
		}
	}
	a.LostAssertions = balance < 0
	a.findReworkedTests(before, after)
	partners := pair(before, after)
	fresh := map[string]bool{}
	for _, t := range after {
		if !t.taken {
			a.Edits = append(a.Edits, TestEdit{Fate: Added, NewName: t.Name, File: t.path, Line: t.Line(), AssertsNothing: assertsNothing(t)})
		}
	}
	for _, f := range a.files {
		if f.checkChanged {
			f.added(func(_ int, line string) {
				for _, token := range source.Parse(f.Path, line).Tokens {
					fresh[token.Text] = true
				}
			})
		}
	}
	for _, old := range before {
		a.Edits = append(a.Edits, a.describe(old, partners[old], fresh))
	}
}

// pair matches old tests with new ones, the surest matches first.
func pair(before, after []*test) map[*test]*test {
	partners := map[*test]*test{}
	code := func(t *test) string { return strings.Join(t.code, " ") }
	for _, key := range []func(*test) string{
		func(t *test) string { return t.path + "\x00" + t.Name + "\x00" + code(t) },
		func(t *test) string { return t.path + "\x00" + t.Name },
		func(t *test) string { return t.Name + "\x00" + code(t) },
		code,
		func(t *test) string { return t.Name },
	} {
		free := map[string][]*test{}
		for _, t := range after {
			if !t.taken {
				free[key(t)] = append(free[key(t)], t)
			}
		}
		for _, old := range before {
			if partners[old] != nil {
				continue
			}
			if k := key(old); len(free[k]) > 0 {
				partners[old], free[k][0].taken, free[k] = free[k][0], true, free[k][1:]
			}
		}
	}
	const alike, mostCompared = 0.7, 250_000
	compared := 0
	for _, old := range before {
		best := alike
		var match *test
		for _, t := range after {
			if partners[old] != nil || t.taken || compared > mostCompared {
				continue
			}
			compared++
			if score := similarity(old.code, t.code); score > best {
				best, match = score, t
			}
		}
		if match != nil {
			partners[old], match.taken = match, true
		}
	}
	return partners
}

// similarity is the share of words and literals that two pieces of code have in common.
func similarity(a, b []string) float64 {
	a, b = meaningful(a), meaningful(b)
	return 2 * float64(len(a)-len(without(a, b))) / float64(max(1, len(a)+len(b)))
}

func meaningful(code []string) []string {
	return slices.DeleteFunc(slices.Clone(code), func(text string) bool {
		return !strings.ContainsFunc(text, func(r rune) bool { return r > ' ' && !strings.ContainsRune(`{}[].:=>*#&`, r) }) ||
			slices.Contains([]string{"func", "t", "testing", "T", "def", "fn", "test", "it", "if", "self", "None", "->"}, text)
	})
}

// without is the multiset difference.
func without(a, b []string) []string {
	counts := map[string]int{}
	for _, text := range b {
		counts[text]++
	}
	var rest []string
	for _, text := range a {
		if counts[text]--; counts[text] < 0 {
			rest = append(rest, text)
		}
	}
	return rest
}

func isSubsequence(part, whole []string) bool {
	for _, text := range whole {
		if len(part) > 0 && part[0] == text {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// switches can turn a check off when they are added to it.
var switches = strings.Fields("return skip Skip Skipf SkipNow skipif skipIf xfail todo ignore only try except catch recover false False || or not continue break should_panic")

func onlyExtended(old, now []string) bool {
	return isSubsequence(old, now) && !slices.ContainsFunc(without(now, old), func(text string) bool { return slices.Contains(switches, text) })
}

func (a *Analysis) describe(old, now *test, fresh map[string]bool) TestEdit {
	edit := TestEdit{Fate: Gone, Name: old.Name, OldFile: old.path}
	lost := old.code
	if now == nil {
		edit.Before = plain.Head(old.text, shownCode)
		edit.Absorbed = absorbed(old, fresh)
	} else {
		edit.Fate, edit.NewName, edit.File, edit.Line = Kept, now.Name, now.path, now.Line()
		if slices.Equal(old.code, now.code) {
			return edit
		}
		if edit.Fate, lost = Edited, without(old.code, now.code); onlyExtended(old.code, now.code) {
			edit.Fate = Extended
		}
		edit.Before, edit.After = replacedLines(diffLines(old.text+"\n", now.text+"\n"))
		fewer := source.Assertions(now.Body) < source.Assertions(old.Body)
		edit.Trimmed = fewer && (isSubsequence(now.code, old.code) || assertsNothing(now))
	}
	edit.LostCode = slices.ContainsFunc(lost, func(text string) bool { return a.vanished[text] })
	return edit
}

// absorbed leaves out failure messages, which a table-driven test words anew.
func absorbed(old *test, fresh map[string]bool) bool {
	literals := 0
	for i, token := range old.Body {
		if isMessage := i > 1 && source.Assertions(old.Body[max(0, i-4):i]) > 0 && old.Body[i-1].Text == "(" && strings.ContainsAny(token.Text, "% "); token.IsLiteral() && !isMessage {
			if literals++; !fresh[token.Text] {
				return false
			}
		}
	}
	return literals > 0
}

func assertsNothing(t *test) bool {
	body := strings.Join(source.Texts(t.Body), " ")
	trivial := 0
	for _, always := range []string{"assert True", "assert ! true", "assert true", "assert . ok true", "assertTrue true", "assertTrue True", "expect true . toBe true"} {
		trivial += strings.Count(body, always)
	}
	return source.Assertions(t.Tokens) <= trivial && !strings.HasPrefix(t.Name, "Example") && !strings.HasPrefix(t.Name, "Fuzz")
}

const shownCode = 1000

func replacedLines(hunks []hunk) (before, after string) {
	var removed, added []string
	for _, h := range hunks {
		removed, added = append(removed, h.removed...), append(added, h.added...)
	}
	return plain.Head(strings.Join(removed, "\n"), shownCode), plain.Head(strings.Join(added, "\n"), shownCode)
}

// findReworkedTests finds edits to helpers, tables and set-up that several tests may share.
func (a *Analysis) findReworkedTests(before, after []*test) {
	var kept []string
	for _, f := range a.files {
		if f.checkChanged && f.checkRole == Test {
			kept = append(kept, shared(f, f.new(), after)...)
		}
	}
	for _, f := range a.files {
		if !f.checkChanged || f.checkRole != Test || f.Added {
			continue
		}
		old := renamed(shared(f, f.old(), before), a.renames)
		unreadable := len(f.old().Tokens) == 0 && f.before != ""
		if unreadable || len(without(old, kept)) > 0 || !f.Deleted && isSubsequence(old, shared(f, f.new(), after)) && switchedOff(f, old, shared(f, f.new(), after)) {
			a.rework(f)
		}
	}
}

// switchedOff is about files without separate tests, such as scripts; elsewhere new helpers bring such words along.
func switchedOff(f *file, old, now []string) bool {
	return !slices.ContainsFunc(f.old().Definitions(), func(d source.Definition) bool { return d.IsTest }) &&
		(!onlyExtended(old, now) || slices.Contains(without(now, old), "exit"))
}

// shared returns a test file's code outside its tests and imports.
func shared(f *file, parsed *source.File, tests []*test) []string {
	var spans [][2]int
	for _, t := range tests {
		if t.path == f.Path {
			spans = append(spans, [2]int{t.Tokens[0].Start, t.Tokens[len(t.Tokens)-1].End})
		}
	}
	inline := parsed.InlineTests()
	var tokens []source.Token
	importLine, depth := 0, 0
	for _, token := range parsed.Tokens {
		if f.role == Source && !inSpans(inline, token.Start) || inSpans(spans, token.Start) {
			continue
		}
		if token.Kind == source.Word && slices.Contains([]string{"import", "from", "use", "package", "require", "include"}, token.Text) && depth == 0 {
			importLine = token.Line
		}
		if token.Line != importLine && depth == 0 {
			tokens = append(tokens, token)
		} else if token.Text == "(" || token.Text == "{" {
			depth++
		} else if (token.Text == ")" || token.Text == "}") && depth > 0 {
			depth, importLine = depth-1, token.Line
		}
	}
	return source.Texts(tokens)
}

func (a *Analysis) findReworkedFixtures() {
	for _, f := range a.files {
		if f.checkRole != Fixture || f.Added {
			continue
		}
		if to := a.Moved[f.Path]; to == "" || a.input.Tree.Text(to) != f.before {
			a.rework(f)
		}
	}
}

func (a *Analysis) rework(f *file) {
	before, after := replacedLines(f.diff())
	a.Reworked = append(a.Reworked, Rework{f.Path, before, after})
}
