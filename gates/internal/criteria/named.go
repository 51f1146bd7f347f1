package criteria

import (
	"regexp"
	"slices"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// A name alone is a weak tie to a criterion, so these take no word that may tell what the program does, as "skipped" and "never adds" may.
const (
	stillOpen = `(?:what's |still )?(?:remaining(?: work| items?| tasks?)?|(?:still|left) to do|to ?do|outstanding|unfinished|not (?:yet )?(?:done|implemented|fixed)(?: yet)?)`
	endsWords = `(?:$|,? (?:because|since|as|but|for now|yet)\b| [(—–]| - )`
)

var (
	namedUndone = []func() *regexp.Regexp{
		lazy.Regexp(`(?i)(?:^|\b(?:i|we)\b ?|\bbut )(?:still )?(?:did ?n[o']t|have ?n[o']t|'ve not|could ?n[o']t|was (?:not |un)able to|ran out of time to|(?:have yet|still need) to)` +
			`(?: (?:yet|manage to|get (?:a)?round to|have time to))* (?:` + doVerbs + `|` + makeVerbs + `|fix\w*|wired?(?: up)?) (.+?)(?:,|` + endsWords + `)`),
		lazy.Regexp(`(?i)(?:^(?:note: |however,? )?|\bbut |, and )([^,:]+?) (?:is|are|has|have|remains?) (?:still )?` +
			`(?:not (?:yet |been )*(?:done|fixed|implemented|finished|addressed|wired up)|unfixed|unimplemented|unfinished|still (?:broken|to do))` + endsWords),
		lazy.Regexp(`(?i)^\W*` + stillOpen + `: (.+?)` + endsWords),
	}
	titleOfOpen = lazy.Regexp(`(?i)^\W*` + stillOpen + `\W*$`)
	nextThing   = lazy.Regexp(`,? (?:and|or) |, `)
	workWord    = lazy.Regexp(`(?i)\b(?:fix|add|implement|finish|support|handl|wir)(?:e|ing)?\b|ing\b`)
	aboutDocs   = lazy.Regexp(`(?i)\b(?:docs?|document\w*|readme|changelog)\b`)
)

// admittedByName reads "I did not fix --regex-pattern", where one criterion has that name.
func admittedByName(text, title string, all []*criterion) (meant []*criterion) {
	if titleOfOpen().MatchString(title) {
		text = "Remaining: " + text
	}
	for _, pattern := range namedUndone {
		match := pattern().FindStringSubmatch(text)
		if match == nil {
			continue
		}
		for _, words := range nextThing().Split(match[1], -1) {
			isDocs := aboutDocs().MatchString(match[0])
			named := lists.Filter(all, func(c *criterion) bool { return c.isNamedBy(words) && isDocs == aboutDocs().MatchString(c.Text) })
			// In "tests for a and b", the rest is about tests too.
			if len(named) != 1 {
				break
			}
			meant = append(meant, named...)
		}
	}
	return meant
}

// isNamedBy reports whether some words have one of the criterion's names, and nothing that it does not ask for.
func (c *criterion) isNamedBy(words string) bool {
	topic := topicOf(workWord().ReplaceAllString(withoutKinds(words), ""))
	return slices.ContainsFunc(namesIn(c.Text), func(name string) bool { return holds(words, name) }) && traces(c.Text, topic) == len(topic) &&
		aboutTest().MatchString(words) == aboutTest().MatchString(c.Text) && !isNegative().MatchString(c.Text)
}
