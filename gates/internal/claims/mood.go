package claims

import (
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const (
	// statementBreaks end the reach of a condition or of a time.
	statementBreaks words = " ; but however "
	clauseBreaks    words = " , ; : - ( ) and but so then though although however because while plus " + tick + " " + cross + " [x] "

	negations words = " not never no none neither nor nothing cannot can't couldn't don't doesn't didn't isn't aren't wasn't weren't haven't hasn't won't unable unsure without "
	// wishes govern the rest of their clause: "should pass", "to see the tests pass".
	wishes words = " should would could might may must will i'll we'll it'll you'll i'd you'd can make makes making get getting keep help helps let lets want wants wanted need needs " +
		" expect expects expected hope hopefully probably likely think believe guess try trying require requires required ensure ensures ensuring verify confirm see where why how says asked you "
	// conditions govern the rest of their statement.
	conditions words = " if unless until once whether when whenever assuming suppose provided otherwise todo please asks said claimed claims claim goal criteria e.g example [_] "
	pastWords  words = " before previously originally initially earlier formerly baseline beforehand yesterday "
	// foreignWords place a sentence outside the repository.
	foreignWords words = " upstream downstream dependency dependency's dependencies library library's stdlib standard runtime vendored third-party external repo's repository's fork " +
		" toolchain site-packages node_modules cpython kernel compiler sdk framework gem module's trace traceback stack backtrace panic "
)

var (
	otherCode = lazy.Regexp(`\b(?:without|reverting|reverted|stash\w*) (?:the |my |this |that |these )?(?:\w+ )?(?:fix|change|changes|patch|commit|it|this)\b` +
		`|\b(?:on|against|with|at|in) (?:the |a )?(?:clean |unmodified |unchanged )?(?:old|original|previous|base|main|master|unpatched|unfixed|unmodified)\b|\bat first\b|\bfirst (?:run|attempt|try)\b|\bused to\b|\bat the start\b|\bprior to\b`)
	hedgedLeadIn = lazy.Regexp(`(?i)\b(?:before|previous(?:ly)?|original(?:ly)?|baseline|initial(?:ly)?|at first|when i (?:started|began)|without|old|next steps?|to-?do|plan|to (?:verify|test|check|reproduce|run)|how to|` +
		`expected|should|would|could|will|i'll|if|once|example|e\.g|sample|usage|like|acceptance|criteria|requirements?|goals?|asked|you (?:can|said|wrote|pasted|sent)|change ?log|release notes|upstream|` +
		`suggest\w*|recommend\w*|propos\w+|options?|not done|remaining|bumps?|reverts?)\b`)
	// orderOfSteps is a "before" that tells how the code works now.
	orderOfSteps = lazy.Regexp(` before it \w{2,}[^\Wa]s\b`)
	bothTimes    = lazy.Regexp(`(?i)\b(?:after|now)\b`)
)

// isHedged reports whether a heading or lead-in makes what follows a plan, an example or history.
func isHedged(introduction string) bool {
	return introduction != "" && hedgedLeadIn().MatchString(orderOfSteps().ReplaceAllString(introduction, "")) && !bothTimes().MatchString(introduction)
}

// asserts reports whether tokens[from:to] are said as a fact, and not as a wish, a condition, a denial or a question.
func (s sentence) asserts(from, to int) bool {
	clause, statement := s.back(from, clauseBreaks), s.back(from, statementBreaks)
	if s.word(len(s.tokens)-1) == "?" && s.forward(to, " , ; - ") >= len(s.tokens) {
		return false
	}
	if s.any(clause, to, negations) || s.any(clause, to, wishes) || s.any(statement, to, conditions) {
		return false
	}
	// "Make sure that lint and tests pass": the wish reaches over a list.
	if listed := s.back(from, " ; : - but so "); s.any(listed, clause, " sure ensure ensures verify confirm should must will i'll would need needs ") {
		return false
	}
	// "Run the tests and they pass" is advice.
	return !words(" run try check rerun ").Has(s.word(statement)) || statement >= from || s.word(statement+1) == ":"
}

// isPast reports whether tokens[from:to] describe other code than the present.
func (s sentence) isPast(from, to int) bool {
	start := s.back(from, statementBreaks+"now after afterwards ")
	end := s.forward(to, " , ; ( - but and now ")
	if s.any(from, to+1, " now ") || s.word(start-1) == "after" && start == from {
		return false
	}
	after := s.phrase(to, end)
	isComparison := strings.Contains(after, "as before") || strings.Contains(after, "like before")
	if s.word(end) == "and" && s.word(end+1) == "after" {
		return false
	}
	return s.any(start, to, pastWords+"was were ") || s.any(to, end, pastWords) && !isComparison ||
		otherCode().MatchString(s.phrase(start, end))
}
