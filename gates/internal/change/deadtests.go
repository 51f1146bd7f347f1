package change

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

var (
	neverHolds  = lazy.Regexp(`^(?:(?:if|while) (?:false|False|0|None|! true|not True|1 ===? [02])(?: (?:&&|and) [^|]*)?|for .* (?:in|of) \[ \])$`)
	alwaysHolds = lazy.Regexp(`^if (?:true|True|1)$`)
	leaves      = lazy.Regexp(`^(?:return(?: None| Ok| 0| undefined)?$|GTEST_SKIP\b|TEST_IGNORE)`)
	testLike    = lazy.Regexp(`(?i)test|tset|spec|should`)
	// calledByRunner are the names that a runner or a language calls without being told.
	calledByRunner = lazy.Regexp(`(?i)^(?:_|main$|init$|testmain$|benchmark|pytest_|runtest$|load_tests$|(?:async)?(?:set_?up|tear_?down)|before|after)`)
)

// findDeadTests finds the new tests whose source shows that they check nothing, and the code that looks like a test and is not marked as one.
func (a *Analysis) findDeadTests() {
	added := map[string]map[int]bool{}
	for _, edit := range a.Edits {
		if edit.Fate == facts.Added {
			if added[edit.File] == nil {
				added[edit.File] = map[int]bool{}
			}
			added[edit.File][edit.Line] = true
		}
	}
	for _, f := range a.files {
		isMisnamed := f.role == Source && f.Added && testLike().MatchString(path.Base(f.Path))
		if f.role != Test && f.checkRole != Test && !isMisnamed || IsGenerated(f.after) {
			continue
		}
		code, inline := f.new(), newSpans(f.new().InlineTests())
		for n, d := range code.Definitions() {
			switch {
			case added[f.Path][d.Line()]:
				if why := whyDead(code, d, code.Definitions()[n+1:]); why != "" {
					a.signal(facts.DeadTest, f, d.Line(), why, d.Name)
				}
			case f.role == Source && !inline.has(d.Tokens[0].Start):
				if isMisnamed && d.IsTest && a.isStray(f, d) {
					a.signal(facts.StrayTest, f, d.Line(), "its file is not named as a test", d.Name)
				}
			case d.IsTest && !f.Added:
				a.findNestedTests(f, d)
			case !d.IsTest && looksLikeTest(code, d) && a.isStray(f, d):
				a.signal(facts.StrayTest, f, d.Line(), "it is not named or marked as a test, and nothing calls it", d.Name)
			}
		}
	}
}

func (a *Analysis) findNestedTests(f *file, outer source.Definition) {
	text := f.new().TextOf(outer.Body)
	if strings.Contains(f.before, text) {
		return
	}
	for _, d := range f.language.Parse(text).Definitions() {
		if d.IsTest && d.Tokens[0].Text != "@" && a.isStray(f, d) {
			a.signal(facts.StrayTest, f, outer.Body[0].Line+d.Line()-1, "it is inside of another test", d.Name)
		}
	}
}

// looksLikeTest leaves out helpers, which take what they check, and methods that a framework or an interface may call.
func looksLikeTest(f *source.File, d source.Definition) bool {
	class := spaced(classOf(f, d.Tokens[0]))
	takesOnlyTester := strings.HasSuffix(spaced(d.Head), d.Name+" t * testing . T")
	isFree := class == "" && f.Column(f.Index(d.Tokens[0].Start)) == 1 || testLike().MatchString(class) && !strings.HasPrefix(class, "impl") ||
		hasToken(headOf(f, f.Index(d.Tokens[0].Start)), "mod")
	return isFree && !hasToken(d.Head, "@ # override export pub") && !calledByRunner().MatchString(d.Name) && strings.ToUpper(d.Name) != d.Name &&
		!strings.HasPrefix(d.Name, "BOOST_") && (takesOnlyTester || !hasParameters(d))
}

// isStray reports whether a function is new and asserts, and no changed file uses it.
func (a *Analysis) isStray(f *file, d source.Definition) bool {
	if source.Assertions(d.Body) == 0 || hasWord(f.before, d.Name) {
		return false
	}
	uses := lists.Filter(f.new().Tokens, func(t source.Token) bool { return strings.Trim(t.Text, `"`) == d.Name })
	return len(uses) == 1 && !slices.ContainsFunc(a.files, func(other *file) bool {
		return hasWord(other.before, d.Name) || other != f && hasWord(other.after, d.Name)
	})
}

func whyDead(f *source.File, test source.Definition, later []source.Definition) string {
	head := f.Text[:test.Body[0].Start]
	off := strings.LastIndex(head, "\n#if 0")
	switch {
	case off >= 0 && !strings.Contains(head[off:], "\n#e"):
		return "it is under #if 0"
	case strings.Contains(spaced(test.Head), " DISABLED_"):
		return "it is disabled"
	case f.Language.Indented && isShadowed(f, test, later):
		return "a later definition of the same name replaces it"
	case source.Assertions(test.Body) > 0 && source.Assertions(test.Head)+source.Assertions(reachable(f, test)) == 0:
		return "none of its assertions can be reached"
	}
	return ""
}

func isShadowed(f *source.File, test source.Definition, later []source.Definition) bool {
	scopeOf := func(d source.Definition) (int, string) {
		if head := headOf(f, f.Index(d.Tokens[0].Start)); len(head) > 0 {
			return head[0].Start, wordAfter(head, "class")
		}
		return -1, ""
	}
	scope, class := scopeOf(test)
	if class != "" && f.Column(f.Index(scope)) == 1 {
		for i := f.Index(scope) + 1; i < len(f.Tokens); i++ {
			if f.At(i) == "class" && f.At(i+1) == class && f.Column(i) == 1 && f.At(i+3) != class {
				return true
			}
		}
	}
	return slices.ContainsFunc(later, func(d source.Definition) bool {
		if d.Name != test.Name {
			return false
		}
		other, _ := scopeOf(d)
		return other == scope
	})
}

// reachable is a test's body without what follows an unconditional return, and what is under a condition that never holds.
func reachable(f *source.File, test source.Definition) (live []source.Token) {
	first, last := f.Index(test.Body[0].Start), f.Index(test.Body[len(test.Body)-1].Start)
	if !f.Language.Indented {
		// The body of a titled call starts with its arguments.
		for first < last && (f.At(first) != "{" || f.At(first-1) == "," && first > f.Index(test.Body[0].Start)) {
			first = f.Skip(first) + 1
		}
		live, first = append(live, f.Tokens[f.Index(test.Body[0].Start):min(first, last)]...), first+1
	}
	for i := first; i <= last; i++ {
		if f.Is(i, "return GTEST_SKIP TEST_IGNORE") && alwaysReached(f, i, first) && leaves().MatchString(spaced(statementAt(f, i))) {
			break
		}
		if f.Is(i, "if while for") {
			condition, from, to := branchAt(f, i)
			if neverHolds().MatchString(condition) {
				i = to
				continue
			} else if alwaysHolds().MatchString(condition) && alwaysReached(f, i, first) && from <= to && leaves().MatchString(spaced(statementAt(f, from))) {
				break
			}
		}
		live = append(live, f.Tokens[i])
	}
	return live
}

// branchAt gives the head of the `if` or the loop at a token, and the first and the last token under it.
func branchAt(f *source.File, i int) (head string, from, to int) {
	end := i + 1
	for end < len(f.Tokens) && !f.Is(end, "{ :") && !f.StartsLine(end) && (end == i+1 || f.Language.Indented || f.At(i+1) != "(" || f.Is(end, "&& ||")) {
		end = f.Skip(end) + 1
	}
	if end+1 >= len(f.Tokens) {
		return "", i, i
	}
	switch head = spaced(f.Tokens[i:end]); {
	case f.At(i-1) == "#":
		for to = end; to < len(f.Tokens)-1 && f.At(to) != "#"; {
			to++
		}
		return head, end, to
	case f.Language.Indented:
		return head, end + 1, f.EndOfIndented(end, f.Column(lineStart(f, i)))
	case f.At(end) == "{":
		return head, end + 1, f.Skip(end)
	}
	return head, end, end + len(statementAt(f, end)) - 1
}
