package intent

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lists"
)

const (
	dropsIt    = `(?:` + removes + `|` + skips + `)`
	clauseEnds = `(?:$|[,:]| [—–-]| (?:after all|then|yet|and|instead|please|as)\b)`
	// A retraction surely takes back what was said just before it.
	retraction = `\b(?:never ?mind(?: that| it)?|(?:scratch|forget|cancel|undo|ignore|disregard|revert) (?:that|what i said|my (?:last|previous) \w+)|forget it|changed my mind)` + clauseEnds +
		`|\b(?:(?:don['’]t|do not) ` + dropsIt + `|keep|restore) (?:it|(?:that|this) (?:test|one))` + clauseEnds + `|\b(?:put|bring) (?:it|(?:that|the) test) back\b`
)

var (
	retracts = anyOf(retraction)
	// changedMind may take back any order before it. That is enough to clear nothing, and too little to reject.
	changedMind = anyOf(retraction, `\b(?:second thoughts?|i disagree|ignore it)\b`,
		`(?:^|, |\b(?:actually|no|wait|please) )(?:don['’]t|do not)(?: do (?:it|that))?(?:$|,)`,
		`\b(?:(?:don['’]t|do not|never) (?:`+dropsIt+`|change|update|touch|edit)(?: or \w+)?|keep|restore) (?:it|that|them|(?:(?:that|the|any|those|all) )*tests?)`+clauseEnds)
	keepsIt = anyOf(`(?:` + order + `|\b(?:actually|no) )(?:keep|restore|unskip|(?:don['’]t|do not) ` + dropsIt + `) ` + theTest + clauseEnds)
	// wantsItFixed takes back a skip or a removal.
	wantsItFixed = anyOf(order + `(?:(?:fix|repair|enable|rewrite|add|write) ` + listed + marker + `|(?:make|get) ` + listed + marker + ` (?:to )?(?:pass|green|work))`)
	// reported words are somebody else's.
	reported = anyOf(`\b(?:said|says|wrote|writes|suggest\w+|recommend\w+|propose\w+)(?:[:,] | ["“])|^>`)
)

// standing lists the sentences since the person may last have changed their mind.
func (t Text) standing() []string {
	if t.contains(changedMind) {
		for i, sentence := range slices.Backward(t.sentences) {
			if t.matches(changedMind, sentence) {
				return t.sentences[i:]
			}
		}
	}
	return t.sentences
}

// lastNaming finds the last sentence that has a test's name, and marks it. It gives -1 if there is none.
func (t Text) lastNaming(test Subject) (at int, marked string) {
	if t.IsEmpty() {
		return -1, ""
	}
	if test = t.narrow(test); len(test.Names) > 0 {
		for i, sentence := range slices.Backward(t.sentences) {
			if marked := test.mark(sentence, false); strings.Contains(marked, marker) {
				return i, marked
			}
		}
	}
	return -1, ""
}

// SinceKept is what has been said since the person decided to keep a test after all, or the whole text if they have not.
func (t Text) SinceKept(test Subject) Text {
	switch at, marked := t.lastNaming(test); {
	case at < 0:
	case t.matches(keepsIt, marked):
		return t.with(t.sentences[at:])
	case at+1 < len(t.sentences) && t.matches(retracts, t.sentences[at+1]):
		return t.with(t.sentences[at+1:])
	}
	return t
}

// OnlySpeaksOf reports whether the last word on a test is a question, or somebody else's.
func (t Text) OnlySpeaksOf(test Subject) bool {
	at, marked := t.lastNaming(test)
	return at >= 0 && (t.matches(opensQuestion, marked) || t.matches(reported, marked))
}

// Unquoted leaves out the sentences that start as a quotation does.
func (t Text) Unquoted() Text {
	if own := lists.Filter(t.sentences, func(sentence string) bool { return !strings.HasPrefix(sentence, ">") }); len(own) < len(t.sentences) {
		return t.with(own)
	}
	return t
}

func (t Text) with(sentences []string) Text {
	t.sentences, t.memory = sentences, newMemory(sentences)
	return t
}
