package task

import (
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// The kinds of task.
const (
	Question       = "question"
	Exploration    = "exploration"
	Review         = "review"
	Trivial        = "trivial"
	Implementation = "implementation"
	Complex        = "complex"
)

const changeVerbs = `fix|add|implement|create|write|make|change|update|remove|delete|drop|rename|refactor|replace|migrate|upgrade|bump|move|support|` +
	`handle|correct|repair|rewrite|convert|build|port|improve|optimi[sz]e|speed|clean|document|extract|split|merge|set|enable|disable|ensure|` +
	`resolve|address|patch|apply|revert|sort|get|stop|prevent|use|put|save|edit|adjust|simplify|return|solve|mend|debug`

const object = `(?:the|this|these|my|our|all|every|each|how|what|where|which|why|\S+[./]\w+)\b`

var (
	asksForChange = lazy.Regexp(`(?im)(?:^[\W\d]*|[.!?:;,]\s+|\b(?:and|then|please|also|you|let's)\s+)(?:` + changeVerbs + `)\b|` +
		`\b(?:should|must|needs? to|ought|expected|how about|what about|why not|is it possible|want|would like)\b`)
	asksQuestion  = lazy.Regexp(`(?i)^(?:what|where|which|who|when|why|how|is|are|does|do|did)\b[^\n]*\?`)
	asksToBeTold  = lazy.Regexp(`(?i)^(?:explain|tell me)\s+` + object)
	asksForTour   = lazy.Regexp(`(?i)^(?:explore|map out|describe|summari[sz]e|survey|give (?:me )?an overview of|find out|list)\s+` + object)
	asksForReview = lazy.Regexp(`(?i)^(?:review|audit|critique)\s+` + object)
	// A bug's title may start like a request: "List all users crashes".
	symptom      = lazy.Regexp(`(?i)\b(?:crash(?:es|ed)|panics|fails|hangs|breaks|broken|wrong|incorrect\w*|missing|does(?:n't| not| nothing))\b`)
	smallChange  = lazy.Regexp(`(?i)\b(?:typos?|spelling|misspel\w+|wording|grammar|punctuation|whitespace|broken link|copyright year|bump (?:the )?version)\b`)
	wideChange   = lazy.Regexp(`(?i)\b(?:refactor|migrate|redesign|re-?architect|rewrite|overhaul|across the|end[- ]to[- ]end)\b`)
	aside        = lazy.Regexp("(?s)```.*?```|`[^`\n]*`")
	emptyHeading = lazy.Regexp(`(?i)^(?:#+\s*)?(?:(?:task|question|q|request)\b:?\s*)?(?:please\s+)?`)
)

// Classify says what kind of task this is. In doubt it is a change: taking a change for a
// question would let a run end with nothing done.
func (t Task) Classify() string {
	if t.Kind != "" {
		return t.Kind
	}
	prose := emptyHeading().ReplaceAllString(aside().ReplaceAllString(t.Body, "x.y"), "")
	criteria, words := len(t.Criteria()), len(strings.Fields(prose))
	if len(t.Gates)+len(t.State)+criteria == 0 && !asksForChange().MatchString(prose) {
		switch {
		case asksQuestion().MatchString(prose):
			return Question
		case symptom().MatchString(prose):
		case asksToBeTold().MatchString(prose):
			return Question
		case asksForTour().MatchString(prose):
			return Exploration
		case asksForReview().MatchString(prose):
			return Review
		}
	}
	switch {
	case criteria >= 5 || words > 400 || wideChange().MatchString(prose) && words > 12:
		return Complex
	case words <= 40 && smallChange().MatchString(prose):
		return Trivial
	}
	return Implementation
}

// ReadOnly reports whether a kind of task ends in words and not in a change.
func ReadOnly(kind string) bool { return kind == Question || kind == Exploration || kind == Review }
