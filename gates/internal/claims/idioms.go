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
