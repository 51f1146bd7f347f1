package intent

import (
	"regexp"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// near is a shorter gap, for verbs that have many other uses.
const near = `(?: (?:the|that|this|an?))?(?: [^ ]+){0,2}? `

func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)` + strings.Join(patterns, "|"))
}

// switchedOff is "turn X off" and "take out X".
func switchedOff(nouns string) string {
	const verbs, particles = `\b(?:t(?:ake|ook|aking)|turn\w*|switch\w*|comment\w*|pull\w*|rip\w*|thr[oe]w\w*|shut\w*)`, `(?:off|out|away)`
	return verbs + ` ` + particles + near + `(?:` + nouns + `)\b|` + verbs + near + `(?:` + nouns + `)(?: mode)? ` + particles + `\b`
}

// asItem is a list's item or a table's row: the check, a mark, then what became of it.
func asItem(verbs string) string {
	return `^[-| ]*` + marker + ` ?[—–|(:-]+ ?(?:now )?(?:` + verbs + `)\b`
}

// idioms say that an action is done to a check in other ways than by a plain verb and its object.
var idioms = map[Action]func() *regexp.Regexp{
	Drop: anyOf(switchedOff(testNouns), asItem(dropVerbs),
		`\b(?:park(?:ed)?|nuked?|axed?|bin(?:ned)?|cut|deactivat\w+|shelved?|scrap(?:ped)?|discard\w*|ditch\w*|stop\w* running)`+near+`(?:`+marker+`|tests?|specs?)\b`,
		`\b(?:don['’]t|do not|no longer) (?:need|want) (?:`+marker+`|(?:the|that|this)`+near+`test)\b`,
		`\bonly run `+marker+` (?:when|if|on|in|with)\b|\bmake `+marker+` (?:opt-in|optional)|\bmark\w* `+marker+`.{0,12}known failure`,
		marker+` (?:now )?(?:only runs|runs only|no longer runs|should(?: not|n['’]t) run|has an? (?:skip|xfail|ignore))\b`,
		`^`+marker+`(?: is (?:now )?(?:gone|obsolete)| went with)\b`),
	Edit: anyOf(asItem(editVerbs+`|expect\w+ .*(?:→|->).*`),
		marker+` now (?:expects|asserts|checks|compares|allows|uses|accepts)\b`,
		`\b(?:switch\w*|bump\w*|weaken\w*|flip\w*|sync\w*)`+near+`(?:`+testNouns+`)\b`,
		`\b(?:fix\w*|set|accept\w*)`+near+`(?:assertions?|expectations?|expected (?:value|output|result|string|message)s?|golden\w*|snapshots?)\b`,
		`\b(?:bring|brought)`+near+`(?:`+testNouns+`) (?:in line|up to date)|\bmake`+near+`(?:`+testNouns+`) (?:less|use|more (?:lenient|tolerant))\b`,
		`\bfix the tests?,? (?:not|rather than|instead of)\b|\bthe code is (?:right|correct)\b|\b(?:`+testNouns+`) (?:is|are) too (?:strict|tight|brittle|precise)\b`,
		`\b(?:`+testNouns+`) expects? .{1,30} but (?:it should|the (?:spec|docs?)\w* says?)\b`),
	Silence: anyOf(switchedOff(marker+"|"+lintWords+`|mypy|pyright|type-?check\w*|rules?|checks?|strict\w*|[A-Z]{1,4}\d{3,4}`), `\b(?:white|allow)list\w*`+near+`(?:`+toolNouns+`)\b`,
		`\b(?:stop|tell) (?:`+toolNouns+`) (?:from|to (?:leave|skip|ignore))\b|\b(?:don['’]t|do not) care about`+near+`(?:`+toolNouns+`)\b`,
		`\b(?:`+toolNouns+`)\b.{0,20} (?:non-blocking|too (?:noisy|strict|picky))|\bopt\w*`+gap+`out of`+near+`(?:`+toolNouns+`|checking)\b|`+marker+` is now (?:false|off)\b`),
}

func listTitle(verbs string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)^[# ]*(?:(?:i )?(?:` + verbs + `)(?:(?: \w+){0,2} tests?)?|tests? (?:` + verbs + `)):?$`)
}

var (
	// listTitles stand over a list of the tests that the action was done to.
	listTitles = map[Action]func() *regexp.Regexp{Drop: listTitle(dropVerbs), Edit: listTitle(editVerbs)}
	anyTitle   = lazy.Regexp(`:$|^[# ]*(?:[A-Za-z]+ ?){1,3}$`)
	bareItem   = lazy.Regexp(`^[- ]*` + marker + `(?:$| ?[—–(:-])`)
)
