package intent

import (
	"regexp"

	"github.com/flow/flow/internal/lazy"
)

// ReadAsRelease1 reads as the first release did, so that the facts which it stored keep their verdict.
func ReadAsRelease1(task, message string) Reading {
	return readAll(func(text string) Text {
		t := split(text, func(text string) string { return codeBlock1().ReplaceAllString(text, "\n\n") })
		t.release1 = true
		return t
	}, task, "", message)
}

// A revised pattern has the first release's form beside today's.
type revised struct{ then, now func() *regexp.Regexp }

func (r revised) in(t Text) func() *regexp.Regexp {
	if t.release1 {
		return r.then
	}
	return r.now
}

// These patterns never change.
var (
	codeBlock1   = lazy.Regexp("(?s)```.*?```")
	nothingToDo1 = anyOf(needsNoChange, `\balready\b`, `\b(?:`+outsideNouns+`|install\w*|deploy\w*|global\w*|git-?ignored)\b`,
		`(?:^| )(?:~/|/(?:tmp|etc|var|usr)/|\.env\b)`)
	aboutLayout1 = anyOf(`comment|doc|typo|spell|format|fmt|style|lint|vet|whitespace|indent|grammar|wording|link|url|licen[sc]e|copyright`,
		`example|prettier|black|warning|type|readme|tag|directive|annotat|build|expla|note|clarif|todo|header|descri|tidy|clean|wrap`,
		`quote|semicolon|readab`)
	staysGreen1 = anyOf(`\b(?:still|keep|continue|remain|existing|new test|your test)\b`)
	thenFix1    = anyOf(`\b(?:then|and) (?:fix|implement|make it pass|make them pass)|^fix\b`)
	stubWord1   = anyOf(`\bstub|placeholder|skeleton|scaffold|\btodo\b|unimplemented|NotImplemented|abstract|no-?op\b|signature only|for now\b`)
)

func (t Text) speaksOfStub1() bool { return t.has(stubWord1) || t.contains(notYet) }
