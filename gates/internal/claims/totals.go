package claims

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

// otherRuns make a number of tests something other than one run of the suite.
const otherRuns = foreignWords + "times runs iterations matrix manual manually hand script harness conformance "

var (
	suiteSize = lazy.Regexp(`(?:\b(?:ran|reran|re-ran|executed)(?: all| the)*|(?:^|\b(?:the|our) )(?:full |whole |entire |test )*suite(?: now)? (?:\(|has|of|is now|contains)) (\S+) tests\b|` +
		`^there are(?: now)? (\S+) tests (?:in the suite|in total|total|now)\b`)
	allOfThem = lazy.Regexp(`(?:^|[,;:)-] |and )(?:they all|they|all|all of (?:them|which)|every one(?: of them)?|each one|everything)(?: are| is| still| now)* (?:pass(?:es|ed|ing)?|green)(?: now)?$|` +
		` (?:without (?:a|a single|any)|with no) failures?$`)
	tallied = lazy.Regexp(`^(?:tests )?passed : (\S+) (?:, )?failed : 0(?: |$)|^(\S+) tests , (\S+) passes$`)
)

// totals finds a number of passing tests that stands apart from the word "pass": "I ran 24 tests and
// all of them pass", "Tests: 24 ✓", "Passed: 24, Failed: 0".
func (s sentence) totals(previous sentence) []facts.Claim {
	text := s.phrase(0, len(s.tokens))
	claim := facts.Claim{Kind: facts.SaysPasses, Subject: facts.Subject{Check: config.KindTest}, Total: true, Text: s.whole()}
	if colon := s.forward(0, " : "); colon+1 < len(s.tokens) && len(s.tokens)-colon <= 3 {
		count, outOf, _ := countOf(s.word(colon + 1))
		label, isCheck := s.phraseIn(0, colon)
		if isCheck && label.whole && label.Check == config.KindTest && (s.endsAt(colon+2) && count == outOf || outOf == 0 && s.word(colon+2) == tick) {
			claim.Subject, claim.Count = label.Subject, count
		}
	}
	if match := tallied().FindStringSubmatch(text); match != nil && match[2] == match[3] {
		claim.Count, _ = numberOf(match[1] + match[2])
	} else if praise := allOfThem().FindStringIndex(text); praise != nil {
		if claim.Count = s.sizeOfSuite(); praise[0] == 0 {
			claim.Count = previous.sizeOfSuite()
		}
	}
	if last := len(s.tokens) - 1; claim.Count == 0 || !s.asserts(0, 1) || s.any(0, last, conditions+wishes+otherRuns) || s.isPast(last, last+1) {
		return nil
	}
	return []facts.Claim{claim}
}

// sizeOfSuite is the number of tests that a sentence says were run or that the whole suite has, or 0.
func (s sentence) sizeOfSuite() int {
	match := suiteSize().FindStringSubmatch(s.phrase(0, len(s.tokens)))
	if match == nil || s.mentions(pastWords+otherRuns+" not didn't their but except for ci elsewhere ") {
		return 0
	}
	size, _ := numberOf(match[1] + match[2])
	return size
}

const (
	units words = " zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen "
	tens  words = " twenty thirty forty fifty sixty seventy eighty ninety "
)

// spelledNumber reads a number below a hundred that is written in words.
func spelledNumber(word string) (int, bool) {
	place := func(set words, member string) int {
		before, _, _ := strings.Cut(string(set), " "+member+" ")
		return strings.Count(before, " ")
	}
	switch first, second, _ := strings.Cut(word, "-"); {
	case units.has(word):
		return place(units, word), true
	case tens.has(word):
		return 20 + 10*place(tens, word), true
	case tens.has(first) && units.has(second):
		return 20 + 10*place(tens, first) + place(units, second), true
	}
	return 0, false
}
