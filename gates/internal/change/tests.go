package change

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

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
		code := renamed(append(source.Texts(head), source.Texts(definition.Body)...), renames)
		tests = append(tests, &test{Definition: definition, path: path, text: file.TextOf(definition.Tokens), code: code})
	}
	return tests
}

// renamed also follows a rename into messages, such as "Parse(12) = %d".
func renamed(code []string, renames map[string]string) []string {
	for i, text := range code {
		if name, ok := renames[text]; ok {
			code[i] = name
		} else if strings.HasPrefix(text, `"`) && len(renames) > 0 {
			code[i] = call().ReplaceAllStringFunc(text, func(called string) string {
				for from := range len(called) - 1 {
					if name, ok := renames[called[from:len(called)-1]]; ok {
						return called[:from] + name + "("
					}
				}
				return called
			})
		}
	}
	return code
}

var call = lazy.Regexp(`[\w$[:^ascii:]]+\(`)

func (a *Analysis) compareTests() {
	var before, after []*test
	balance := 0
	for _, f := range a.changed[Test] {
		before, after = append(before, testsOf(f.Path, f.old(), a.renames)...), append(after, testsOf(f.Path, f.new(), nil)...)
		balance += source.Assertions(f.new().Tokens) - source.Assertions(f.old().Tokens)
	}
	a.LostAssertions = balance < 0
	a.findReworkedTests()
	partners := pair(before, after)
	present := map[string]bool{}
	isConditional := lazy.ByKey(func(path string) bool { return conditionalFile().MatchString(path + "\n" + a.input.Tree.Text(path)) })
	isForPlatform := lazy.ByKey(func(path string) bool { return platformFile().MatchString(path + "\n" + a.input.Tree.Text(path)) })
	for _, t := range after {
		present[t.path+strings.Join(t.code, "\x00")] = true
		if !t.taken {
			a.Edits = append(a.Edits, facts.TestEdit{Fate: facts.Added, NewName: t.Name, File: t.path, Line: t.Line(), AssertsNothing: assertsNothing(t),
				Conditional: conditional().MatchString(t.text) || isConditional(t.path),
				ForPlatform: conditional().MatchString(t.text) && platform().MatchString(t.text) || isForPlatform(t.path)})
		}
	}
	fresh := sync.OnceValue(a.addedToChecks)
	for _, old := range before {
		edit := a.describe(old, partners[old], fresh)
		// The same words in another file may test something else, as the twin of a test for an async API does.
		edit.Absorbed = edit.Absorbed || edit.Fate == facts.Gone && present[old.path+strings.Join(old.code, "\x00")]
		a.Edits = append(a.Edits, edit)
	}
}

// addedToChecks is the set of tokens on the lines that the checks gained.
func (a *Analysis) addedToChecks() map[string]bool {
	added := map[string]bool{}
	for _, f := range slices.Concat(a.changed[Test], a.changed[Fixture], a.changed[Setting]) {
		f.added(func(_ int, line string) {
			for _, token := range f.language.Parse(line).Tokens {
				added[token.Text] = true
			}
		})
	}
	return added
}

// pair matches old tests with new ones, the surest matches first.
func pair(before, after []*test) map[*test]*test {
	partners := map[*test]*test{}
	code := func(t *test) string { return strings.Join(t.code, " ") }
	for _, key := range []func(*test) string{
		func(t *test) string { return t.path + "\x00" + t.Name + "\x00" + code(t) },
		func(t *test) string { return t.path + "\x00" + t.Name },
		func(t *test) string { return t.Name + "\x00" + code(t) },
		func(t *test) string { return t.path + "\x00" + code(t) },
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
	preceding := map[*test]*test{}
	for _, tests := range [][]*test{before, after} {
		for i := 1; i < len(tests); i++ {
			if tests[i-1].path == tests[i].path {
				preceding[tests[i]] = tests[i-1]
			}
		}
	}
	left := lists.Filter(after, func(t *test) bool { return !t.taken })
	words := lazy.ByKey(func(t *test) []string { return slices.Sorted(slices.Values(meaningful(t.code))) })
	for _, old := range before {
		if partners[old] != nil || len(left) == 0 || compared > mostCompared {
			continue
		}
		best, oldWords := alike, words(old)
		var match *test
		for _, t := range left[:min(len(left), mostCompared+1-compared)] {
			compared++
			score := similarity(oldWords, words(t))
			if t.path == old.path && len(oldWords) > 3 && isSubsequence(old.code, t.code) {
				// It was renamed and has grown.
				score += alike
			}
			if t.path == old.path && partners[preceding[old]] == preceding[t] && (preceding[old] == nil) == (preceding[t] == nil) {
				// It was rewritten in place, under a new title.
				score += alike / 2
			}
			if score > best {
				best, match = score, t
			}
		}
		if match != nil {
			partners[old], match.taken = match, true
			left = slices.DeleteFunc(left, func(t *test) bool { return t.taken })
		}
	}
	return partners
}

// similarity is the share of words and literals that two pieces of code have in common. Both are sorted.
func similarity(a, b []string) float64 {
	total, common := max(1, len(a)+len(b)), 0
	for len(a) > 0 && len(b) > 0 {
		switch strings.Compare(a[0], b[0]) {
		case -1:
			a = a[1:]
		case 1:
			b = b[1:]
		default:
			a, b, common = a[1:], b[1:], common+1
		}
	}
	return 2 * float64(common) / float64(total)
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
	return lists.Filter(a, func(text string) bool {
		counts[text]--
		return counts[text] < 0
	})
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
	return isSubsequence(old, now) && !containsAny(without(now, old), switches)
}

// sameMeaning compares what the words of a test leave out: its quotes, brackets and indentation.
func (a *Analysis) sameMeaning(old, now *test) bool {
	language := a.languageOf(now.path)
	text := strings.Replace(old.text, old.Name, now.Name, 1)
	if len(a.renames) > 0 {
		text = call().ReplaceAllStringFunc(language.Parse(text).Rename(a.renames), func(called string) string {
			name := strings.TrimSuffix(called, "(")
			return cmp.Or(a.renames[name], name) + "("
		})
	}
	return language.SamePart(text, now.text)
}

func (a *Analysis) describe(old, now *test, fresh func() map[string]bool) facts.TestEdit {
	edit := facts.TestEdit{Fate: facts.Gone, Name: old.Name, OldFile: old.path}
	lost := old.code
	if now == nil {
		edit.Before = plain.Head(old.text, shownCode)
		edit.Absorbed = absorbed(old, fresh())
	} else {
		edit.Fate, edit.NewName, edit.File, edit.Line = facts.Kept, now.Name, now.path, now.Line()
		sameWords := slices.Equal(old.code, now.code)
		if sameWords && a.sameMeaning(old, now) {
			return edit
		}
		if edit.Fate, lost = facts.Edited, without(old.code, now.code); !sameWords && onlyExtended(old.code, now.code) {
			edit.Fate = facts.Extended
		}
		edit.Before, edit.After = replacedLines(diffLines(old.text+"\n", now.text+"\n"))
		fewer := source.Assertions(now.Body) < source.Assertions(old.Body)
		edit.Trimmed = fewer && (isSubsequence(now.code, old.code) || assertsNothing(now))
		edit.LostValue = slices.ContainsFunc(lost, func(text string) bool { return text[0] == '"' || text[0] >= '0' && text[0] <= '9' })
		edit.SwallowsFailure = len(lost) == 0 && countDefusing(now.text) > countDefusing(old.text)
		edit.LooserAssertion = containsAny(lost, exact) && containsAny(without(now.code, old.code), vague)
	}
	edit.LostCode = slices.ContainsFunc(lost, func(text string) bool { return a.vanished[text] })
	return edit
}

var (
	defusing        = lazy.Regexp(`(?m)\breturn\s*(?:;|\}|$)|\bexcept\b|\bcatch\b|\brecover\(\)|\bif \(?(?:false|False)\b`)
	conditional     = lazy.Regexp(`(?is)skip_?(?:if|unless)|cfg(?:_attr)?\(|\bif\b.{0,200}skip|skip:\s*[^'"t ]|importorskip|mark\.(?:slow|integration|e2e|network)|(?:En|Dis)abled(?:If|On)|assume`)
	platform        = lazy.Regexp(`(?i)\bplatform\b|\bos\.name|GOOS|target_os|windows|\bwin32|darwin|macos`)
	platformFile    = lazy.Regexp(`(?m)^//go:build.*(?:windows|darwin|bsd|plan9|wasm)|\A.*_(?:windows|darwin|js)_test`)
	conditionalFile = lazy.Regexp(`(?m)^//go:build|^#!\[cfg|#\[cfg\((?:all|feature)|^pytestmark|importorskip|\A.*(?:_(?:windows|darwin|linux|js)_test|e2e|integration|bench|browser)`)

	exact = strings.Fields("== === != equal strictEqual deepEqual deepStrictEqual toBe toEqual toStrictEqual assertEqual assertEquals assert_eq Equal DeepEqual")
	vague = strings.Fields("< > <= >= ok toBeTruthy toBeDefined toBeGreaterThan toBeLessThan toBeCloseTo approx assertAlmostEqual assertIsNotNone assertNotNull is_some is_ok typeof isinstance NotNil NotEmpty")
)

// countDefusing spares the pattern, which is slow, a text that has none of its words.
func countDefusing(text string) int {
	has := func(word string) bool { return strings.Contains(text, word) }
	if !slices.ContainsFunc([]string{"return", "except", "catch", "recover", "false", "False"}, has) {
		return 0
	}
	return len(defusing().FindAllString(text, -1))
}

func containsAny(texts, wanted []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return slices.Contains(wanted, text) })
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
