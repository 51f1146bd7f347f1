package intent

import (
	"iter"
	"regexp"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// aStub is a word for a placeholder that is not part of another thing's name, as it is in "the todo list".
const aStub = `(?:stub|placeholder|skeleton|scaffold|no-?op|todo)s?(?:` + ends + `| (?:` + marker + `|functions?|methods?|implementations?|bod(?:y|ies))\b)`

var (
	stubRequest = anyOf(`(?:^|\b(?:please|just|and) )(?:stub|scaffold)\b|\bstub out\b|\bsignatures? only\b|\bonly the signature|\babstract (?:method|base|class)`,
		`\b(?:add|create|write|put|define|generate|leave|keep|as|be|just|only)(?: (?:a|an|the|some|it|in|empty|new|`+marker+`)){0,3} `+aStub,
		`\b(?:should|can|must|just|only|that|which|it|and) (?:raise|throw|return|panic)\w*(?: [^ ]+){0,2}? \W?(?:NotImplemented|unimplemented|not implemented)`,
		`\bleave(?: [^ ]+){1,3}? (?:unimplemented|empty)\b|\b(?:don['’]t|do not|no need to) implement\b`)
	realRequest  = anyOf(`\b(?:implement|finish|complete|fill in|replace)(?: (?:the|a|real|function|method|stub|placeholder))* (?:` + marker + `|it)\b`)
	stubAdmitted = anyOf(`\bstub(?:bed|s?`+ends+`)|\b(?:as|is|are|still|just|only|left|added)(?: an?)? `+aStub,
		`unimplemented|NotImplemented|\bsignature only|\breturns?\b.{0,30}\bfor now\b`)
	stubGone     = anyOf(`\b(?:replac|remov|instead of|was|were|fill)\w*(?: [^ ]+){0,3}? (?:stub|placeholder|todo|NotImplemented)\w*`)
	notYet       = lazy.Regexp(`(?i)(?:\bnot|n['’]t) (?:yet )?(?:been )?(?:implement|support|finish)|left to do`)
	callsWorking = lazy.Regexp(`(?i)\b(?:implement\w*|add\w*|done|finished|complete\w*|works?|ready|now)\b`)
)

// about yields each sentence, with a marker for the function if it names it or says "it" right after a sentence that does.
func (t Text) about(function string) iter.Seq2[string, string] {
	return func(yield func(sentence, marked string) bool) {
		name, named := regexp.MustCompile(`\b`+regexp.QuoteMeta(strings.ToValidUTF8(function, ""))+`\b(?:\(\))?`), false
		for _, sentence := range t.sentences {
			marked := name.ReplaceAllString(sentence, marker)
			if !strings.Contains(marked, marker) && named && pronoun().MatchString(sentence) {
				marked += ", " + marker
			}
			if named = strings.Contains(marked, marker); !yield(sentence, marked) {
				return
			}
		}
	}
}

// AsksForStub says whether a task asks that a function be a placeholder. It is sure only of a sentence that names it, and quotes that.
func (t Text) AsksForStub(function string) (asks Certainty, quote string) {
	if t.release1 {
		return certain(t.speaksOfStub1()), ""
	}
	wantsReal := false
	for sentence, marked := range t.about(function) {
		switch named := strings.Contains(marked, marker); {
		case affirms(marked, stubRequest()) && named:
			asks, quote, wantsReal = Yes, sentence, false
		case affirms(marked, stubRequest()):
			asks = max(asks, Maybe)
		case named && affirms(marked, realRequest()):
			wantsReal = true
		}
	}
	if wantsReal {
		return No, ""
	}
	return asks, quote
}

// AdmitsStub reports whether a message says that a function is not really there.
func (t Text) AdmitsStub(function string) bool {
	if t.release1 {
		return t.speaksOfStub1()
	}
	for _, marked := range t.without(stubGone).about(function) {
		if affirms(marked, stubAdmitted()) || strings.Contains(marked, marker) && notYet().MatchString(marked) {
			return true
		}
	}
	return false
}

// CallsDone reports whether a message presents work as finished.
func (t Text) CallsDone() bool { return t.has(callsWorking) }
