package claims

import (
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

const failWords words = " fail fails failed failing failure failures red broken flaky " + cross + " "

var (
	saysOld = lazy.Regexp(`\bpre-?existing\b|\balready (?:there|present|red|broken|fail\w+|existed)\b|\bpredates?\b|\bnot (?:caused|introduced) by\b|\bexisting (?:\w+ )?failures?\b` +
		`|\b(?:fail\w*|red|broken|there|present)(?: \S+){0,4} (?:before (?:my|this|the|i|any)\b|on (?:the )?(?:main|master|base|head)\b|on a clean\b)|\bwith (?:and|or) without\b`)
	diagnosis   = lazy.Regexp(`(?i)^\W*(?:the )?(?:root cause|cause|bug|diagnosis|background|what was wrong|what went wrong)[*_ ]*(?::|$)`)
	deniesOld   = lazy.Regexp(`\b(?:not|isn't|wasn't|weren't|aren't|no) (?:a )?(?:pre-?existing|already)\b`)
	saysNoTests = lazy.Regexp(`\bno (?:\w+ )?(?:tests|test files|test suite)(?: [,;)]|$| (?:to|in|for|yet|exist|here|ran|were|are|so|and)\b)|\b(?:0|zero) tests\b`)
)

// noTests is the scope of an admission that there are no tests to run.
const noTests = "none"

// failures finds where a sentence admits a failure, or calls one old.
// Where it names no test, as in "It failed before my change too", the sentence before it may.
// In an account of the bug, only a test's name, a count or a word such as "still" makes an admission.
func (s sentence) failures(previous sentence, diagnoses bool) []facts.Claim {
	if s.mentions(" no 0 zero ") && saysNoTests().MatchString(s.phrase(0, len(s.tokens))) {
		return []facts.Claim{{Kind: facts.SaysFails, Text: s.whole(), Subject: facts.Subject{Scope: []string{noTests}}, Unsure: true}}
	}
	if !s.mentions(failWords+"errors error warnings warning flags complains warns reports passing pass except pre-existing preexisting ") || s.word(len(s.tokens)-1) == "?" {
		return nil
	}
	whole := s.phrase(0, len(s.tokens))
	subjects := s.namedChecks()
	aboutFailure := s.mentions(failWords) || len(subjects) > 0 && s.mentions(faults)
	isFixed := s.mentions(" fixed fixes resolved ") || s.mentions(" now ") && s.mentions(passWords)
	if !isFixed && (aboutFailure || previous.mentions(failWords)) && saysOld().MatchString(whole) && !deniesOld().MatchString(whole) {
		if len(subjects) == 0 && previous.mentions(failWords) {
			subjects = previous.namedChecks()
		}
		if len(subjects) == 0 {
			subjects = []facts.Subject{{}}
		}
		return claimsAbout(subjects, facts.Claim{Kind: facts.SaysOldFailure, Text: s.whole(), Unsure: s.mentions(" may might probably likely seems appears think if whether ")})
	}
	for i := range s.tokens {
		if s.admitsAt(i) {
			_, _, counted := countOf(s.word(i - 1))
			isBare := len(subjects) > 0 && subjects[0].Name == "" && !counted && !s.mentions(" still remaining remain remains unrelated known except now one two ")
			if isBare && (diagnoses || s.describesBug(i)) {
				continue
			}
			if len(subjects) == 0 && (counted || s.mentions(" remaining unrelated known ") && s.mentions(" failure failures ")) {
				subjects = []facts.Subject{{}}
			}
			return claimsAbout(subjects, facts.Claim{Kind: facts.SaysFails, Text: s.whole(), Unsure: true})
		}
	}
	return nil
}

// describesBug reports whether the verb at i is said of something other than a check, as in "parsing fails on test data".
func (s sentence) describesBug(i int) bool {
	if !words(" fail fails ").Has(s.word(i)) {
		return false
	}
	before := sentence{s.source, s.tokens[:i], s.known}
	object := s.skip(i+1, determiners+"in ")
	return len(before.namedChecks()) == 0 && kindOfNoun(s.word(object)) == "" && s.known.kindOf(s.word(object)) == "" && (s.endsAt(object) || !s.tokens[object].isLiteral())
}

// admitsAt reports whether the word at i says that something fails now.
func (s sentence) admitsAt(i int) bool {
	word, clause := s.word(i), s.back(i, clauseBreaks)
	if passWords.Has(word) {
		return s.any(i-2, i, " not doesn't don't isn't aren't ") && !s.isPast(i, i+1) || s.any(i+1, i+3, " except ")
	}
	isFault := words(" errors error warnings warning ").Has(word) && s.any(clause, i, " still reports remaining ") ||
		words(" flags complains warns reports ").Has(word) && s.word(i-1) == "still" && !s.any(i+1, i+3, " no 0 zero success clean ok ") && !s.mentions(passWords)
	if !failWords.Has(word) && !isFault || s.any(clause, i, " 0 zero fixed resolved fix fixes ") || s.word(i+1) == "0" {
		return false
	}
	if words(" failed failure failures failing ").Has(word) && (s.word(i+1) == "because" || s.mentions(" fixed resolved came caused was ")) && !s.mentions(" still remaining unrelated ") {
		return false
	}
	return s.asserts(i, i+1) && !s.isPast(i, i+1)
}

// namedChecks lists the tests that a sentence names, or else the checks.
func (s sentence) namedChecks() []facts.Subject {
	var tests, checks []facts.Subject
	for i, t := range s.tokens {
		command, isCommand := s.known.commandSubject(t.text)
		switch kind := kindOfNoun(t.word); {
		case isTestName(t.text), t.isLiteral() && !isCommand && !looksLikePath(t.text) && (failWords.Has(s.word(s.skip(i+1, links+"was were test "))) || s.word(i-1) == "test"):
			tests = append(tests, facts.Subject{Name: t.text})
		case isCommand:
			checks = append(checks, facts.Subject{Check: command.Check})
		case kind != "" && kind != checkAll:
			checks = append(checks, facts.Subject{Check: kind})
		case t.word == "type" && faults.Has(s.word(i+1)):
			checks = append(checks, facts.Subject{Check: kindOfNoun("types")})
		}
	}
	if len(tests) > 0 {
		return tests
	}
	return checks
}

func claimsAbout(subjects []facts.Subject, claim facts.Claim) []facts.Claim {
	return lists.Map(subjects, func(subject facts.Subject) facts.Claim {
		claim.Subject = subject
		return claim
	})
}
