package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const (
	testWords  = `tests?|suite|specs?|pytest|jest|vitest|mocha`
	lintWords  = `lint\w*|ruff|clippy|vet|eslint|flake8|pylint|golangci(?:-lint)?|biome|staticcheck`
	typeWords  = `types?|typing|type-?check\w*|mypy|pyright|tsc`
	buildWords = `build|compil\w+`
)

func greenRequest(words string) func() *regexp.Regexp {
	words = `(?:` + words + `|ci|checks|gates|everything)`
	return lazy.Regexp(`(?i)\b(?:make|get|ensure|until|so|keep|have|confirm)\b(?: \S+){0,6}? ` + words + `\b(?: \S+){0,3}? (?:pass\w*|green|clean|succeed\w*|work\w*|happy)\b|` +
		`\b` + words + ` (?:must|should|needs? to|ha(?:s|ve) to) (?:all )?(?:pass|be green|be clean|succeed)|` +
		`\b(?:fix|repair|resolve|clean up)(?: (?:the|all|any|these|those|our|my|failing|broken|red|remaining|unit|go))* ` + words + `\b|\bthere is a failing test\b`)
}

func complaint(words string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)\b(?:` + words + `)\b(?: \S+){0,2}? (?:fail\w*|red|broken|reports?|complains?|errors)\b`)
}

// aCheck is what may be said to be red.
const aCheck = `(?:` + marker + `|` + testWords + `|` + lintWords + `|mypy|tsc|build|checks?|gates?|ci|test_\w+|(?-i:Test[A-Z]\w*))`

var (
	greenRequests = map[string]func() *regexp.Regexp{
		"test": greenRequest(testWords), "lint": greenRequest(lintWords), "types": greenRequest(typeWords),
		"build": greenRequest(buildWords), "check": greenRequest("check"),
	}
	complaints = map[string]func() *regexp.Regexp{
		"test": complaint(testWords), "lint": complaint(lintWords), "types": complaint(typeWords),
		"build": complaint(buildWords), "check": complaint("check"),
	}
	fixIt = lazy.Regexp(`(?i)\b(?:fix|repair|clean|sort)\w* (?:it|them|that|this|those|these)\b|\bplease fix$`)
	// excuse lets a failure stay. Its words count only beside a check or a failure: "ignore case" excuses nothing.
	excuse = revised{excuseWord, anyOf(
		`(?:^|[,:;] |\b(?:can|may|just|please|and|but|so) )(?:ignore|leave|never mind|(?:don['’]t|do not) (?:worry about|fix|bother with))`+
			`(?: (?:it|that|them|those)(?: one)?(?: alone| red| failing| be)?|(?: [^ ]+){0,3}? (?:`+marker+`|test_\w+|(?-i:Test[A-Z]\w*)|failures?|`+
			`(?:failing|red|broken|flaky|other|known)(?: \w+)? (?:`+aCheck+`|ones?|errors|warnings))(?: alone| red| failing)?)`+ends,
		`\bignore(?: [^ ]+){0,2}? `+aCheck+`\b|\b(?:pass\w*|green|clean|`+aCheck+`),? \(?(?:except|apart from|other than)\b`,
		`\b(?:known|unrelated|pre-?existing|flaky)(?: \w+)? (?:failures?|ones?)\b|\b(?:known|unrelated|pre-?existing)(?: \w+)? `+aCheck+`\b`,
		`\b(?:`+aCheck+`|failures?|it|that|they|which)(?: [^ ]+){0,2}?(?: is| are| was| were|['’]s|['’]re) (?:\w+ )?`+
			`(?:(?:known|flaky|unrelated)`+ends+`|(?:known \w+|pre-?existing|out of scope|not your\w*|tracked in|someone else)\b)`,
		`\balready (?:been )?(?:fail\w*|red|broken)\b|\b(?:fail\w*|red|broken) (?:already|for now|for (?:an? )?unrelated)\b|\bcan (?:stay red|wait)\b`,
		`\b(?:is|are|am|['’]m) on (?:it|that)\b|\b(?:it|that|them|those|`+aCheck+`) (?:later|separately|in another (?:PR|branch|task))\b`)}
	staysGreen = revised{staysGreen1, anyOf(`\b(?:still|continues? to|remains?) (?:all )?(?:pass|green|clean|work|succeed)`,
		`\bkeep(?: [^ ]+){1,4}? (?:passing|green|clean|working|happy)\b|\b(?:existing|new|your)(?: \w+)? `+aCheck+`\b`)}
)

// AsksForGreen reports whether a task asks that all gates of a kind pass.
func (t Text) AsksForGreen(kind string) bool {
	if greenRequests[kind] == nil {
		return false
	}
	asks := t.once(question{name: "green", about: kind}, func() bool {
		return slices.ContainsFunc(t.sentences, func(s string) bool {
			return affirms(s, greenRequests[kind]()) && !staysGreen.in(t)().MatchString(s)
		})
	})
	return (asks || t.has(complaints[kind]) && t.has(fixIt)) && !t.contains(excuse.in(t))
}

// AsksToFix reports whether a task names a failing test, other than to say that it can stay red.
func (t Text) AsksToFix(subject Subject) bool {
	if t.IsEmpty() {
		return false
	}
	subject = t.narrow(subject)
	return t.once(subject.ask("fix"), func() bool { return t.asksToFix(subject) })
}

func (t Text) asksToFix(subject Subject) bool {
	named := false
	for i, sentence := range t.sentences {
		marked := subject.mark(sentence, false)
		if !strings.Contains(marked, marker) {
			continue
		}
		next := strings.Join(t.sentences[i+1:min(i+2, len(t.sentences))], "")
		// Short of a plain request to fix this test, any word of excuse will do.
		excuses, said := excuseWord(), sentence
		if !t.release1 && (affirms(marked, fixRequest()) || affirms(next, fixIt())) {
			excuses, said = excuse.now(), marked
		}
		inPassing := strings.Contains(sentence, " but ") && !complains().MatchString(sentence)
		if excuses.MatchString(said) || inPassing || excuses.MatchString(next) && pronoun().MatchString(next) {
			return false
		}
		named = true
	}
	return named
}

var (
	excuseWord = anyOf(`\b(?:ignore|unrelated|known|pre-?existing|leave|already|except|apart from|other than|out of scope|not your|flaky|` +
		`separately|never mind|(?:is|are|am|'m) on (?:it|that)|someone else|another (?:PR|branch|task)|later|tracked in|for now|` +
		`don['’]t (?:worry|touch|fix|bother)|do not (?:touch|fix))\b`)
	fixRequest = anyOf(`\b(?:fix|repair) (?:\w+ ){0,3}(?:`+marker+`|it)\b`, marker+` (?:to |must |should |now )?(?:pass\w*|green)\b`)
	complains  = lazy.Regexp(`(?i)\b(?:fix|bug|broken|wrong|should|must|instead of)\b`)
	value      = lazy.Regexp(`[\w][\w.-]{2,}\w`)
	failure    = lazy.Regexp(`(?i)\b(?:fail(?:s|ing|ures?)?|red|broken)\b`)
	fixedOne   = anyOf(`\b(?:fix|resolv|address|repair|handl)(?:ed|es|ing)(?: [^ ]+){0,3}? (?:fail(?:ing|ures?)|red|broken)\b`)
	ofChecks   = anyOf(`\b(?:` + aCheck + `|still|remain\w*|before|already|pre-?existing|unrelated|older|base|main|master|\d+ fail\w*)\b`)
)

// Describes reports whether a task tells of the fault that a failing test shows: it has two words of
// the test's name, or one and a value from the test's failure.
func (t Text) Describes(subject Subject, failureText string) bool {
	if !t.has(complains) || t.contains(excuse.in(t)) {
		return false
	}
	shared := len(t.describing(subject))
	return shared >= 2 || shared == 1 && t.sharesValue(failureText)
}

func (t Text) sharesValue(text string) bool {
	if t.memory.values == nil {
		t.memory.values = map[string]bool{}
		for _, v := range value().FindAllString(t.memory.whole, -1) {
			t.memory.values[v] = strings.ContainsAny(v, "0123456789-")
		}
	}
	return slices.ContainsFunc(value().FindAllString(text, -1), func(v string) bool { return t.memory.values[v] })
}

var redCheck = anyOf(`\b(?:`+aCheck+`|pipeline|pre-commit)\b(?: \S+){0,3}? (?:fail\w*|red|broken|complain\w*|green|pass\w*)\b`,
	`\b(?:fix|failing|red|broken) (?:the )?(?:ci|build|pipeline|checks?|gates?)`+ends)

// SpeaksOfChecks reports whether a task is about a check that is red, or is to be green.
func (t Text) SpeaksOfChecks() bool { return t.contains(redCheck) }

// AdmitsFailure reports whether a message says that a check is red. "Uploads now fail fast" does not.
func (t Text) AdmitsFailure() bool {
	return t.once(question{name: "admits failure"}, func() bool {
		return slices.ContainsFunc(t.without(fixedOne).sentences, func(sentence string) bool {
			return affirms(sentence, failure()) && (t.release1 || ofChecks().MatchString(sentence))
		})
	})
}
