package intent

import "slices"

const (
	// someTests is tests in general. "The tests" are those that are there, and "failing tests" only a kind.
	someTests = `(?: (?:any|an?|new|more|extra|additional|further|unit|regression|automated))* (?:tests?|specs?)(?: (?:cases?|files?|coverage))?`
	refuses   = `\b(?:don['’]?t|do not|never|without|avoid|no need (?:to|for)|(?:need|should|must)(?: not|n['’]t)|not necessary to|skip)` +
		`(?: (?:need to|have to|bother(?: to| with)?|worry about|want(?: you to)?))?`
	// testsEnd keeps out "tests that use the network", which forbids only some.
	testsEnd = `(?:$|[,:)]| [^\w ]| (?:for|to|here|now|yet|this time|please|though|either|and|or|at all|because|since|as|just)\b)`
)

var (
	forbidsTests = anyOf(refuses+`(?: \w+,?(?: or)?)?? (?:add|writ|creat|inclu|generat)\w*(?: or \w+)?(?: \w+ or)?(?: the)?`+someTests+testsEnd,
		`\b(?:no need for|(?:don['’]?t|do not) (?:need|want|bother with|worry about))`+someTests+testsEnd,
		`(?:^|[,:(] ?|\b(?:please|and|but|just|can) )(?:skip (?:the )?tests|no`+someTests+`)(?:$|[,)]| (?:please|for (?:now|this|it)|this time)\b)`,
		`\bno`+someTests+` (?:is |are )?(?:needed|necessary|required|wanted)\b`,
		`(?:^|[,:(] ?|\b(?:a|new) )tests? (?:is |are )?(?:not |n['’]t )(?:needed|necessary|required)\b|^tests aren['’]t (?:needed|necessary|required)\b`)
	// asksForTests takes a refusal back, as in "never change code without adding tests".
	asksForTests = anyOf(`\b(?:add|write|create|include)` + someTests + testsEnd)
	mustTest     = anyOf(`(?:\bnot|n['’]t|\bnever)\b[^,]*\bwithout\b`)
)

// ForbidsTests reports whether the person's last word on new tests is to add none.
func (t Text) ForbidsTests() bool {
	for _, sentence := range slices.Backward(t.sentences) {
		if forbidsTests().MatchString(sentence) {
			return !mustTest().MatchString(sentence)
		}
		if affirms(sentence, asksForTests()) {
			return false
		}
	}
	return false
}
