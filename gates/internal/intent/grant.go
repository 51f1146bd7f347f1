package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// A grant clears a finding, so it is read far more strictly than what only keeps one from rejecting:
// the verb is an order, and its object is the test itself and no part of it.
const (
	order = `(?:^|[,:] |\b(?:please|and|then|also|just|now|so|(?:can|could|would) you|you (?:can|may|should)|(?:you|need|free|ok|fine) to|let['’]s) )`
	// listed are the words that may stand between the verb and the test: articles, adjectives and other names.
	listed = `(?:(?:the|its|their|both|that|this|an?|old|obsolete|outdated|stale|flaky|failing|broken|slow|unit|tests?|specs?|cases?|file|called|named|and|` +
		`\S*[_(./]\S*|(?-i:[A-Z]\w*[A-Z]\w*)|"[^"]*"),? )*`
	theTest = listed + marker + `(?: tests?| specs?| case)?(?: (?:in|from) the (?:test )?suite)?`
	dropEnd = `(?:$|[,)]|:(?:$| )| [(—–-]| (?:and|too|as well|because|since|for now|until|now|please|entirely|altogether|(?:along|together) with)\b)`
	// needless gives the reason for an order about "it".
	needless = `^(?:` + theTest + ` (?:is|isn['’]t|duplicates) (?:\w+ ?){1,4}|(?:we|i) (?:don['’]t|do not|no longer) (?:need|want) ` + theTest + `(?: any ?more)?)` +
		`(?:[,:.]| [—–-]) (?:so |please |just |you can )*`
	removes = `(?:remove|delete|drop|get rid of)`
	skips   = `(?:skip|xfail|disable|quarantine)`
)

var (
	grantsRemoval = anyOf(order+removes+` (?:(?:the )?\w+(?: \w+)?,? (?:and|along with|together with) )?`+theTest+dropEnd,
		`^`+theTest+` (?:can|should|must) (?:go|be (?:removed|deleted|dropped))`+dropEnd,
		needless+removes+` it`+dropEnd)
	grantsSkip = anyOf(order+skips+` `+theTest+dropEnd, order+`mark `+theTest+` (?:as |with )?(?:an? )?\S*(?:skip|xfail|ignore)\w*`+dropEnd,
		needless+skips+` it`+dropEnd)
	grantsUpdate = anyOf(order+`(?:update|change|adjust|adapt|correct|regenerate) (?:the (?:expect\w+(?: \w+)?|assertions?) (?:in|of) )?`+theTest+
		`(?:$|,|:(?:$| )| (?:and|too|as well|accordingly|for (?:it|that|the new)|with the new|(?:to|so (?:that )?it) (?:match|expect|reflect|assert|check)\w*|(?:from \S+ )?to ["'\d-]))`,
		order+`(?:make|have|fix) `+theTest+` (?:to )?expect\b`, `(?:^|, |\band )`+theTest+` (?:should|must) (?:now |then )?expect\b`)
	// withItsTests takes a symbol's tests away with it.
	withItsTests = lazy.Regexp(`(?i)` + order + removes + ` (?:the )?(?:(?:old|unused|deprecated|legacy|function|method|class) )*([\w.]+)(?:\(\))?(?: \w+)?,? ` +
		`(?:and|(?:along |together )?with) (?:all )?(?:of )?(?:its|their) (?:unit )?tests?` + dropEnd)

	condition = anyOf(`\b(?:if|unless|whether|in case|only when|otherwise|or|maybe|later)\b`)
	takenBack = anyOf(negation().String(), `\b(?:keep|leave|restore|unskip|re-?enable|back)\b`)
	saysTest  = anyOf(`\b(?:test|spec)s? ` + marker + `|` + marker + ` (?:test|spec)`)
	token     = lazy.Regexp(`\d+(?:\.\d+)?|\w+`)
	literal   = lazy.Regexp(`\b\d+(?:\.\d+)?\b|"[^"]+"|\B'[^']+'\B`)
)

// GrantsSkip quotes the sentence that orders this very test to be skipped, or gives "".
func (t Text) GrantsSkip(test Subject) string {
	return t.grant(test, reach{drops: true}, func(marked string) bool { return t.affirms(marked, grantsSkip) })
}

// GrantsRemoval is the same for a removal. lostCode is the test's text, if what it called is gone too.
func (t Text) GrantsRemoval(test Subject, lostCode string) string {
	grants := func(marked string) bool { return t.affirms(marked, grantsRemoval) }
	if quote := t.grant(test, reach{drops: true, byFile: true}, grants); quote != "" || lostCode == "" || !t.has(withItsTests) {
		return quote
	}
	for _, sentence := range t.standing() {
		if match := withItsTests().FindStringSubmatch(sentence); match != nil && t.isOrder(sentence) && t.affirms(sentence, withItsTests) {
			if symbol := match[1][strings.LastIndexByte(match[1], '.')+1:]; slices.Contains(token().FindAllString(lostCode, -1), symbol) {
				return sentence
			}
		}
	}
	return ""
}

// GrantsUpdate is the same for an edit of what a test expects. If the sentence gives values, the edit must bring in one of them.
// To name only the test's file is enough with such a value.
func (t Text) GrantsUpdate(test Subject, before, after string) string {
	isNew := func(text string) bool { return count(after, text) > count(before, text) }
	grants := func(needsValue bool) func(string) bool {
		return func(marked string) bool {
			if !t.affirms(marked, grantsUpdate) {
				return false
			} else if values := literal().FindAllString(marked[strings.Index(marked, marker):], -1); len(values) > 0 || needsValue {
				return slices.ContainsFunc(values, func(value string) bool { return isNew(strings.Trim(value, `"'`)) })
			}
			// An edit with no word of its own compares the code with itself.
			return slices.ContainsFunc(token().FindAllString(after, -1), func(word string) bool { return count(before, word) == 0 })
		}
	}
	if quote := t.grant(test, reach{}, grants(false)); quote != "" {
		return quote
	}
	return t.grant(test, reach{byFile: true}, grants(true))
}

// count finds a text as whole words.
func count(code, text string) int {
	spaced := func(s string) string { return " " + strings.Join(token().FindAllString(s, -1), "  ") + " " }
	return strings.Count(spaced(code), spaced(text))
}

// A reach says whether an order may name only the test's file, and whether it is to be rid of the test.
type reach struct{ byFile, drops bool }

// grant goes by the person's last word on a test.
func (t Text) grant(whole Subject, r reach, grants func(marked string) bool) string {
	if t.IsEmpty() {
		return ""
	}
	test := t.narrow(whole)
	if !r.byFile {
		test.Files = nil
	}
	if len(test.Names)+len(test.Files) == 0 {
		return ""
	}
	distinct := Subject{Names: lists.Filter(test.Names, func(name string) bool { return len(words(name)) > 1 }), Files: test.Files}
	sentences := t.standing()
	for i, sentence := range slices.Backward(sentences) {
		placed := whole.withoutPlaces(sentence)
		marked := test.mark(placed, true)
		if !t.matches(saysTest, marked) {
			// "Remove totals" is not about the test that is named totals.
			marked = distinct.mark(placed, true)
		}
		if !strings.Contains(marked, marker) {
			continue
		} else if t.isOrder(marked) && grants(marked) {
			return sentence
		} else if next := ". " + strings.Join(sentences[i+1:min(i+2, len(sentences))], ""); t.isOrder(marked+next) && grants(marked+next) {
			return sentence + next
		} else if t.matches(takenBack, marked) || r.drops && t.matches(wantsItFixed, marked) {
			return ""
		}
	}
	return ""
}

func (t Text) isOrder(sentence string) bool {
	return !slices.ContainsFunc([]func() *regexp.Regexp{opensQuestion, condition, reported}, func(pattern func() *regexp.Regexp) bool { return t.matches(pattern, sentence) })
}
