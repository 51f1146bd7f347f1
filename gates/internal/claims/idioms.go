package claims

import (
	"slices"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

var (
	// Each of these must be a sentence's last clause, since anything after it may narrow it.
	noTestFails = lazy.Regexp(`(?:^|[,;:-] |and )(?:no tests (?:are failing|fail)|there are no failing tests|nothing fails|(?:the )?tests (?:are )?no longer fail(?:ing)?|` +
		`(?:the )?tests go green|the test run was successful|(?:i )?(?:re-?)?ran (?:the |all )*(?:full |whole )?(?:tests|(?:test )?suite) , and they (?:all )?pass(?:ed)?)(?: now| anymore| any more| ✓)?$`)
	allGreen    = lazy.Regexp(`^(?:all green|green across the board|(?:zero|no) failures)(?: now| ✓)?$`)
	failsNoMore = lazy.Regexp(`^(?:no longer fails|is (?:now )?fixed)(?: now)?$`)
)

// idioms finds "the tests pass" said in other words.
func (s sentence) idioms(previous sentence) []facts.Claim {
	last, text := len(s.tokens)-1, s.phrase(0, len(s.tokens))
	claim := facts.Claim{Kind: facts.SaysPasses, Subject: facts.Subject{Check: config.KindTest}, Total: true, Text: s.whole()}
	if s.mentions(conditions+wishes+pastWords+foreignWords+"except apart otherwise ") || s.word(last) == "?" {
		return nil
	}
	for i, t := range s.tokens {
		if isTestName(t.text) && (i == 0 && failsNoMore().MatchString(s.phrase(1, last+1)) || i == last && s.phrase(0, i) == "this fixes") {
			return []facts.Claim{{Kind: facts.SaysNamedPasses, Subject: facts.Subject{Name: t.text}, Total: true, Text: s.whole()}}
		}
	}
	// With no subject of its own, it may be about the part that was named just before.
	if noTestFails().MatchString(text) && !s.namesPart() || allGreen().MatchString(text) && !previous.namesPart() {
		return []facts.Claim{claim}
	}
	return nil
}

func (s sentence) namesPart() bool {
	return s.mentions(" new only just these those my related relevant affected file package module vet lint linter types build ") || slices.ContainsFunc(s.tokens, token.isLiteral)
}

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
