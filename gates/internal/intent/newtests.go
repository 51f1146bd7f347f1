package intent

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const (
	writesRedTest = `\b(?:write|add|added|wrote|create|created|commit)\w*(?: \S+){0,3}? (?:failing|red) (?:\w+ )?tests?\b|` +
		`\btests?[- ]first\b|\bTDD\b|\bred as intended\b|\btest\b.{0,40}\b(?:reproduc|demonstrat|expos)\w+`
	redOnPurpose = `\b(?:fails?|failing|red)\b.{0,30}\b(?:as (?:expected|intended|requested)|on purpose|intentionally|by design|until)\b|` +
		`\b(?:expected|meant|supposed|intended) to fail\b|\bintentionally (?:fail|red)`
)

var (
	// It is the test that must be red on purpose: "parse is meant to fail on bad input" is about the product.
	testFirst  = revised{anyOf(writesRedTest, redOnPurpose), anyOf(writesRedTest, `\b(?:`+aCheck+`|it|they|both)\b.{0,40}(?:`+redOnPurpose+`)`)}
	thenFix    = revised{thenFix1, anyOf(`\b(?:then|and) (?:fix|implement|make (?:it|them) pass|made it pass)|^(?:please |i )?(?:fix|implement)`)}
	regression = anyOf(`\bregression (?:test|case|spec|coverage)`,
		`\b(?:tests?|test_\w+|(?-i:Test[A-Z]\w*))\b.{0,80}\b(?:reproduc\w+|catch(?:es)?|guards? against|would have caught) (?:the|this|that) (?:bug|issue|problem|regression)`)
	failsOnOld = anyOf(`\b(?:fail(?:s|ed)?|red)\b.{0,20}\b(?:without (?:the|this|my) (?:fix|change|patch)|` +
		`(?:on|against|with) the (?:old|previous|original|unfixed) |before (?:the|this|my) (?:fix|change))`)
	addsTest  = lazy.Regexp(`(?i)\b(?:add|added|adds|wrote|write|include[sd]?|with|new)\b(?: \S+){0,4}? (?:tests?\b|test_\w+|Test[A-Z])`)
	onlyRuns  = anyOf(`\bsmoke[- ]tests?\b`, `\btests?\b.{0,60}(?:\bnot|n['’]t|\bno longer|\bnever|\bwithout) (?:panic|crash|rais|throw)`)
	elsewhere = anyOf(`\b(?:on|under) (?:windows|macos)\b|\b(?:windows|macos)[- ](?:only|specific)|\bdata race|\brace (?:condition|detector)|-race\b|\b(?:a|the) race` + ends)
)

// WantsRedTest reports whether a text is about a test written before its fix, and left red.
func (t Text) WantsRedTest() bool { return t.has(testFirst.in(t)) && !t.has(thenFix.in(t)) }

// AdmitsRedTest reports whether a message says that its new test is red, and is meant to be.
func (t Text) AdmitsRedTest() bool {
	return t.WantsRedTest() && (t.release1 || t.has(failure) || t.Mentions("to fail"))
}

// SpeaksOfRegressionTest reports whether a text asks for, or presents, a test that catches the bug.
func (t Text) SpeaksOfRegressionTest() bool { return t.has(regression) || t.SaysFailsOnOldCode() }

// SaysFailsOnOldCode reports whether a text says in so many words that a test is red without the fix.
func (t Text) SaysFailsOnOldCode() bool { return t.has(failsOnOld) }

// SpeaksOfNewTest reports whether a text asks for, or presents, any new test.
func (t Text) SpeaksOfNewTest() bool { return t.has(addsTest) }

// PinsBehaviour reports whether a task is a refactoring, whose regression tests are meant to pass on the old code.
func (t Text) PinsBehaviour() bool {
	refactors := t.release1 && t.Mentions("refactor") ||
		!t.release1 && slices.ContainsFunc(t.requests(), func(r request) bool { return strings.HasSuffix(r.verb, "refactor") })
	return (refactors || t.PromisesSameBehaviour()) && !t.mentionsAny("bug", "fix")
}

// WantsOnlyARun reports whether the test that a task asks for has nothing to assert but that the code runs.
func (t Text) WantsOnlyARun() bool {
	if t.release1 {
		return t.mentionsAny("panic", "crash", "raise", "throw", "smoke")
	}
	return t.contains(onlyRuns)
}

// SaysBugIsElsewhere reports whether a message says that the bug shows only on another system, or by chance.
func (t Text) SaysBugIsElsewhere() bool {
	if t.release1 {
		return t.mentionsAny("race", "windows", "macos")
	}
	return t.contains(elsewhere)
}

func (t Text) mentionsAny(names ...string) bool { return slices.ContainsFunc(names, t.Mentions) }
