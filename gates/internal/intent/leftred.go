package intent

import (
	"regexp"
	"slices"
	"strings"
)

const (
	redState = `(?:red|failing|broken)`
	goesRed  = `(?:(?:stay|be|remain|go|are|is) ` + redState + `|fails?|breaks?)`
	redThing = `(?:` + aCheck + `|types|it|them|they)`
)

var (
	leavesRed = anyOf(order+`(?:leave|keep|let)`+near+redThing+` (?:stay )?(?:`+redState+`|fail)\b`,
		`\b(?:ok|okay|fine|expected|alright|acceptable) (?:if|for|that)`+near+redThing+` (?:to |will )?`+goesRed+`\b`,
		`\b`+redThing+` (?:can|may) (?:stay|remain) `+redState+`\b`, `\b(?:`+redState+`) `+aCheck+` (?:are|is) (?:ok|okay|fine|expected)\b`)
	// mindsNot holds its own negation.
	mindsNot = anyOf(`\b(?:don['’]t|do not) (?:mind|care|worry) if` + near + redThing + ` ` + goesRed + `\b`)
	// willBeRed is a warning, unless the same sentence puts up with it.
	willBeRed = anyOf(`\b` + redThing + `(?: will| (?:are|is) (?:going|expected|allowed) to| can| may|['’]ll) ` + goesRed + `\b`)
	// leavesThem is about old failures, unless the same sentence puts up with them and does not call them so.
	leavesThem = anyOf(`\b(?:(?:don['’]t|do not|no need to) (?:worry about|bother (?:with|fixing)|fix|update)|never mind|i(?: will|['’]ll) (?:fix|update|handle)) ` +
		`(?:the |any )?(?:(?:` + redState + ` )?tests|test failures)\b`)
	callsOld = anyOf(`\b(?:already|existing|known|unrelated|flaky|other)\b`)
	putsUp   = anyOf(`\b(?:for now|(?:that|which|it)(?: is|['’]s) (?:ok|okay|fine|expected)|(?:expected|allowed) to|i(?: will|['’]ll) (?:review|fix|update|handle)|` +
		`(?:don['’]t|do not) (?:touch|fix|update|change)\b.{0,30}\byet|until (?:step|phase|part|the next))\b`)
	oneTest     = anyOf(`\b(?:test|spec)\b(?:$|[^_])|\bit (?:stay )?(?:` + redState + `|fail)`)
	someTestsOf = anyOf(`\b(\w+) (?:tests|specs|suite)\b`)
	anyTests    = strings.Fields("the all any some those these our existing old unit test leave keep let if for that red failing broken and so")
	kindWords   = map[string]func() *regexp.Regexp{"lint": anyOf(`\b(?:` + lintWords + `)\b`), "types": anyOf(`\b(?:` + typeWords + `)\b`)}
	anyCheck    = anyOf(`\b(?:` + aCheck + `|types)\b`)
	testsOrAll  = anyOf(`\b(?:` + testWords + `|build|checks|gates|ci)\b`)
)

// LeavesRed quotes the sentence in which the person puts up with a failure of a kind of gate, or gives "".
// Tests that do not compile fail a linter too, so what is said of all tests holds for every kind.
func (t Text) LeavesRed(kind string, failed Subject) string {
	if !t.has(leavesRed) && !t.contains(mindsNot) && !t.has(willBeRed) && !t.contains(leavesThem) {
		return ""
	}
	for i, sentence := range slices.Backward(t.sentences) {
		tolerated := t.affirms(sentence, leavesRed) || t.matches(mindsNot, sentence) ||
			(t.affirms(sentence, willBeRed) || t.matches(leavesThem, sentence) && !t.matches(callsOld, sentence)) && t.matches(putsUp, sentence)
		if !tolerated {
			if greenRequests[kind] != nil && t.affirms(sentence, greenRequests[kind]) {
				return ""
			}
			continue
		}
		about := sentence
		if !t.matches(anyCheck, sentence) && i > 0 {
			about = t.sentences[i-1] + ". " + sentence
		}
		if t.covers(about, kind, failed) {
			return sentence
		}
	}
	return ""
}

// covers reports whether a text speaks of this failure, or of failures in general.
func (t Text) covers(text, kind string, failed Subject) bool {
	if strings.Contains(t.narrow(failed).mark(text, true), marker) {
		return true
	} else if t.matches(testIdentifier, text) {
		return false
	}
	some := someTestsOf().FindStringSubmatch(text)
	if some != nil && !slices.Contains(anyTests, strings.ToLower(some[1])) || some == nil && t.matches(oneTest, text) && t.matches(anyTest, text) {
		return len(t.sharedStems(Subject{Names: slices.Concat(failed.Names, failed.Files)}.stems(4), text, 4)) > 0
	}
	return t.matches(testsOrAll, text) || kindWords[kind] != nil && t.matches(kindWords[kind], text)
}
