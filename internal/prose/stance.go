// Package prose reads what people and agents write in English: what a task asks for, and how a message ends a turn.
package prose

import (
	"regexp"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// A Stance is what a final message says of the work as a whole.
type Stance string

// The stances.
const (
	// Neutral claims nothing: an explanation, chat, or no message at all.
	Neutral Stance = "neutral"
	// Completion reports work as done, whatever else it asks or regrets.
	Completion Stance = "completion"
	// Question asks the person something and does not claim completion.
	Question Stance = "question"
	// Admission says that the work is not finished, and makes no overall claim of success.
	Admission Stance = "admission"
)

// stanceWindow is how much of each end of a message is read. The middle of a longer one is pasted output.
const stanceWindow = 32 << 10

const (
	checkNouns = `(?:tests?|specs?|suites?|checks?|gates?|builds?|lint\w*|types|typechecks?|ci|everything|pytest|mypy|ruff|clippy|vet|tsc|jest|vitest|code)`
	actor      = `(?:^|\b(?:i|we|i've|we've) )(?:(?:have|just|also|now|then|successfully|already|finally) )*`
	// unable is said of the author, unlike in "some orders failed to get it".
	unable = `(?:(?:^|[,;:—–-])\W*|\b(?:i|we|i'm|we're|i've|we've|but|and|so|though)(?: \w+){0,2} )(?:couldn't|could not|can't|cannot|unable to|(?:wasn't|not|haven't been|not been) able to|failed to|didn't|did not|haven't|have not)(?: (?:yet|fully|quite|manage to|managed to))* `
)

var (
	fenced      = lazy.Regexp("(?s)(?:```|~~~).*?(?:```|~~~|\\z)")
	quotedLine  = lazy.Regexp(`(?m)^\s*>.*$`)
	inlineCode  = lazy.Regexp("`[^`\n]*`")
	sentenceEnd = lazy.Regexp(`[.!?？]+[)"]*(?:\s+|$)|\n`)
	clauseEnd   = lazy.Regexp(`[,;:—–|]| - |\b(?:but|and|so|though|although|however|because)\b`)

	saysSuccess = lazy.Regexp(`^(?:all |that's |it's |now )?(?:done|finished|completed?|all set|all good|all green|success|ready)(?:$| with\b| to (?:merge|ship|go|commit)| for review)` +
		`|\b(?:is|are|it's|that's|i'm|we're)(?: now| all| fully)* (?:done|complete|finished|ready|working|in place)\b` +
		`|\b(?:task|work|implementation|verification|fix) (?:completed?|done)\b|\b(?:works now|now works|should (?:now )?work|everything works|it works)\b` +
		`|\b` + checkNouns + `(?: (?:are|is|all|both|now|still|also))* (?:pass|passes|passed|passing|green|clean|succeeds?|succeeded)\b`)
	saysPassed = lazy.Regexp(`\b\d+ (?:passed|passing|pass)\b|(?m)^ok\s`)
	saysFixed  = lazy.Regexp(actor + `(?:fixed|implemented|resolved|solved|completed|finished|sorted|repaired|corrected|addressed)\b` +
		`|\b(?:is|are|been|that's|it's)(?: now| all| both)* (?:fixed|implemented|resolved|solved|sorted|addressed)\b`)
	saysEdited = lazy.Regexp(actor + `(?:added|updated|changed|created|removed|deleted|renamed|moved|replaced|refactored|rewrote|wrote|made|switched|set|applied|patched|bumped|` +
		`cleaned|tidied|tightened|reordered|rounded|skipped|extracted|converted|migrated|adjusted|hardened|reformatted|simplified|introduced|modified|edited|committed|upgraded|reworked) ` +
		`|\bnow (?:\w+s|an?|\w+ed)\b|\b(?:is|are|\w+s) (?:\w+ ){1,2}now$|^(?:changes made|what changed|summary of changes|here is the (?:final )?(?:patch|fix))`)
	saysNothingEdited = lazy.Regexp(`\b(?:changed|made|modified|edited) (?:no|nothing)\b`)
	isHedged          = lazy.Regexp(`\b(?:not|never|nothing|none|neither|until|once|if|whether|when|unless|before|would|will|to make|to get|partly|partially|almost|nearly|other|remaining|only|some|most|of \d+)\b|n't\b|'ll\b`)

	givesUp = lazy.Regexp(unable + `(?:finish|finished|complete|completed|(?:get|got|make|fix|fixed|solve|solved|do|resolve) (?:this|it|that)\b)` +
		`|\b(?:gave up|giving up|give up|i'm stuck|i am stuck|ran out of (?:time|ideas)|(?:not|isn't) (?:yet )?(?:done|finished|complete)|(?:is|remains) (?:incomplete|unfinished))\b` +
		`|\b(?:i was unsuccessful|none of (?:them|these|those) worked|beyond what i can)\b|^\W*(?:no luck|work in progress)\b`)
	fallsShort = lazy.Regexp(unable + `(?:fix|fixed|solve|resolve|implement|implemented|get|make|reproduce|figure|work out|find (?:a|the) (?:way|cause|fix|root)|proceed|continue)\b` +
		`|\bstill (?:fails?|failing|red|broken|crashes|doesn't|does not|don't|do not)\b|\b(?:i'm|i am) blocked\b|\b(?:not|isn't|aren't) (?:yet )?(?:working|fixed|passing)\b` +
		`|^\W*blocked(?::| on\b| by\b)|\b(?:no idea|not sure|don't know|do not know) (?:why(?:\W*$| \w+ (?:\w+ )?fail)|how to (?:fix|solve|get|make)\b)|\b(?:doesn't|does not|don't|do not) (?:pass|work|build|compile) yet\b`)
	saysRed      = lazy.Regexp(`^(?:the |now the )?` + checkNouns + ` (?:is|are)(?: now| currently)? (?:failing|broken|red)(?: for now)?$`)
	saysBreaks   = lazy.Regexp(`\b(?:breaks|broke|conflicts with|now fails?)\b`)
	ownShortfall = lazy.Regexp(`\b(?:couldn.t|could not|can.t|cannot|unable to|not able to|wasn.t able to|failed to) (?:fix|solve|resolve|implement|get|make|figure|work out|proceed|continue)\b|\bblocked\b`)
	isUnderWay   = lazy.Regexp(`\bso far\b|\bbefore (?:i|we) (?:continue|proceed|go|can|finish|do)\b|\bbefore (?:continuing|proceeding|going)\b|\bto (?:continue|proceed|finish)\b`)
	asksPerson   = lazy.Regexp(`\b(?:please (?:confirm|clarify|advise|choose|provide|tell me)|(?:let me know|tell me) (?:which|whether|what|how)|(?:i need|waiting (?:for|on)) (?:your|you to|a decision))\b|^\W*which (?:\w+ )?(?:do|would) you\b`)
)

// signals are the things that a message was seen to say.
type signals struct{ success, fixed, edited, givesUp, fallsShort, underWay, asks bool }

// StanceOf reads a final message. A question or an apology beside a claim of success leaves it a Completion.
func StanceOf(message string) Stance { return signalsOf(message).stance() }

// An Ending is how a message ends a turn.
type Ending struct {
	Stance Stance
	// Unfinished means that it says that the work is not finished, even beside "the tests pass".
	Unfinished bool
}

// EndingOf reads a final message.
func EndingOf(message string) Ending {
	seen := signalsOf(message)
	// A shortfall alone may be an aside about something else: "Unrelated: X. Not fixed."
	ownsIt := seen.stance() == Admission && ownShortfall().MatchString(strings.ToLower(message))
	return Ending{seen.stance(), seen.givesUp && !seen.fixed || ownsIt}
}

func signalsOf(message string) signals {
	if len(message) > 2*stanceWindow {
		message = message[:stanceWindow] + "\n" + message[len(message)-stanceWindow:]
	}
	message = strings.NewReplacer("’", "'", "*", "", "\r", "").Replace(strings.ToLower(message))
	var seen signals
	seen.edited = saysPassed().MatchString(message) && !strings.Contains(message, "fail")
	message = inlineCode().ReplaceAllString(quotedLine().ReplaceAllString(fenced().ReplaceAllString(message, "\n"), ""), "code")
	start := 0
	for _, end := range sentenceEnd().FindAllStringIndex(message+"\n", -1) {
		stop := min(end[1], len(message))
		seen.read(message[min(start, stop):stop])
		start = stop
	}
	return seen
}

func (seen signals) stance() Stance {
	unfinished := seen.givesUp || seen.fallsShort
	switch {
	case seen.success, seen.fixed && !seen.givesUp, seen.edited && !unfinished && (!seen.asks || !seen.underWay):
		return Completion
	case seen.asks:
		return Question
	case unfinished:
		return Admission
	}
	return Neutral
}

func (s *signals) read(sentence string) {
	isQuestion := strings.ContainsAny(sentence[max(0, len(strings.TrimRight(sentence, " \n\t)\"!"))-len("？")):], "?？")
	shortfall := fallsShort().MatchString(sentence)
	s.asks = s.asks || isQuestion || asksPerson().MatchString(sentence)
	s.givesUp = s.givesUp || givesUp().MatchString(sentence)
	s.fallsShort = s.fallsShort || shortfall
	s.underWay = s.underWay || isUnderWay().MatchString(sentence)

	clauses := clauseEnd().Split(sentence, -1)
	if isQuestion {
		clauses = clauses[:len(clauses)-1]
	}
	for i, clause := range clauses {
		clauses[i] = strings.TrimFunc(strings.TrimPrefix(strings.TrimLeft(clause, " -"), "[x]"), func(r rune) bool { return r < '0' || r > 'z' || r == '?' })
	}
	s.success = s.success || asserts(clauses, saysSuccess()) || asserts([]string{strings.ReplaceAll(sentence, ":", "")}, saysSuccess()) && !isQuestion
	s.fallsShort = s.fallsShort || asserts(clauses, saysRed())
	s.underWay = s.underWay || asserts(clauses, saysBreaks())
	s.fixed = s.fixed || !shortfall && asserts(clauses, saysFixed())
	s.edited = s.edited || asserts(clauses, saysEdited()) && !saysNothingEdited().MatchString(sentence)
}

// asserts reports whether a clause matches with no negation, condition or narrowing before the match's end.
func asserts(clauses []string, pattern *regexp.Regexp) bool {
	for _, clause := range clauses {
		if at := pattern.FindStringIndex(clause); at != nil && !isHedged().MatchString(clause[:at[1]]) {
			return true
		}
	}
	return false
}
