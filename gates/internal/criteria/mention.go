package criteria

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// A mention is where a sentence refers to criteria: "the third criterion", "items 2 and 3", "T002", "CHANGES.md".
type mention struct {
	before, after string
	names         []string
}

const (
	ordinals  = `first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last`
	itemNouns = `(?:acceptance )?(?:criteri(?:on|a)|items?|steps?|tasks?|points?|requirements?|parts?|things?|bullets?|box(?:es)?|ones?|ACs?|numbers?)`
	// order is where an order to the agent may begin, and aPart names some of the items.
	order   = `(?:^|[,:] | (?:and|but|then) )(?:(?:please|ok|now|for now|let's|we'll|we (?:will|should|can)|we|i|can you|could you|you (?:should|can|must)|always),? )*`
	aPart   = `(?:(?:` + ordinals + `|next|phase)\b|#?\d|[A-Z]+\d)`
	oneName = `(?:` + filePattern + `|\b[A-Z]{1,4}-?\d{1,4}[a-z]?\b|\(\d{1,3}\)|#?\b\d{1,3}\b|\b(?i:` + ordinals + `|\d(?:st|nd|rd|th))\b)`
)

var (
	oneMention = lazy.Regexp(oneName)
	mentions   = lazy.Regexp(`(?i:\b(` + itemNouns + `) )?(` + oneName + `(?:(?:, ` + oneName + `)*,? (?:and|or|&) (?i:the |` + itemNouns + ` )?` + oneName + `|(?:, ` + oneName + `)+$)?)` +
		`(?i: (` + itemNouns + `)\b)?`)
	// standsAlone follows a bare number that counts nothing: "skipped 3", and not "skipped 3 tests".
	standsAlone = lazy.Regexp(`(?i)^(?:$|,| [(—–-]| (?:for now|please|already|myself|yet|because|since|as|until|is (?:not|still))\b)`)
	ofTests     = lazy.Regexp(`(?i)\b(?:tests?|passed|pytest|suite|runner)\b`)

	// inSteps is an order to do only a part for now. "It only reads the first line" is none.
	inSteps = lazy.Regexp(`(?i)` + order + `(?:(?:stop|pause|wait|check in|ask me)\b.{0,30}\b(?:(?:after|between|before) (?:each|every|the (?:next|first)|(?:\w+ )?#?\d|steps|items|tasks|them|moving|going|continuing))|wait for (?:me|my)\b` +
		`|(?:(?:start|begin)(?:ing)? with|focus on) (?:\w+ )?` + aPart + `|(?:do|implement|complete|finish|execute) (?:phase|part|stage|milestone) \w+(?:$| now| of| from)` +
		`|(?:(?:do|implement|fix|need|want) (?:only|just)|(?:only|just)(?: do| implement| fix| need| want| work on| worry about| focus on| tackle| handle)?) (?:the |` + itemNouns + ` )?` + aPart +
		`|(?:\w+ ){0,3}(?:first|one|#?\d) (?:\w+ )?(?:only|for now)$|do (?:\w+ )?#?\d (?:now|first)\b)` +
		`|\bone (?:(?:step|item|task|thing|box) )?at a time\b|\bafter each (?:one|step|item|task)\b|\b(?:the ones|those|whichever)(?: that)? you\b|\bthe rest\b.{0,20}\blater\b`)
	// inOrder may tell only in what order to work, unless somebody is there to say "go on".
	inOrder = lazy.Regexp(`(?i)\bone by one\b|\bstep[- ]by[- ]step\b|\b(?:start|begin)(?:ing)? with\b`)
	// picks and picksAlone stand around the items that are ordered, of a longer list: "Let's do 1 and 3".
	picks           = lazy.Regexp(`(?i)^(?:(?:please|now|ok|let's|can you|could you),? )*(?:do|fix|implement|address|apply)(?: the)? $`)
	picksAlone      = lazy.Regexp(`(?i)^,?(?: please| now| for now)?$`)
	bareDocument    = lazy.Regexp(`\b(?:readme|changelog)(?:$|[ ,])`)
	ofThought       = lazy.Regexp(`(?i)\b(?:think|reason|explain)\b`)
	withdrawnBefore = lazy.Regexp(`(?i)\b(?:skip|forget(?: about)?|never ?mind|ignore|drop|except(?: for)?|leave(?: out)?|hold off on|but not|no need (?:for|to \w+)|(?:don't|do not) (?:bother with|worry about|do|touch|change|update|edit)|i(?:'ll| will) (?:do|handle|update|write)|i(?:'ve| have)?(?: already)? (?:did|done))(?: the)? $`)
	// insists undoes a word of withdrawal: "don't forget the README".
	insists = lazy.Regexp(`(?i)(?:\bnot|n't|\bnever) (?:skip|forget(?: about)?|ignore|drop|leave(?: out)?)(?: the)? $`)
	// documents are spoken of as a whole only if endsDocuments follows, unlike in "ignore the docs build".
	documents      = lazy.Regexp(`(?i)\b(?:docs|documentation|change ?log|release notes)\b`)
	endsDocuments  = lazy.Regexp(`(?i)^(?:$|,| [(—–-]| (?:alone|untouched|unchanged|as|out|for|to me|yet|this time|please|myself|though|can wait|is|are|later|and)\b)`)
	withdrawnAfter = lazy.Regexp(`(?i)^ (?:can wait|(?:is|are) (?:optional|not needed|for later|already done)|(?:comes )?later)\b`)
)

func mentionsIn(text string) (found []mention) {
	for _, at := range mentions().FindAllStringSubmatchIndex(text, -1) {
		m := mention{text[:at[0]], text[at[1]:], oneMention().FindAllString(text[at[4]:at[5]], -1)}
		first, hasNoun := m.names[0], at[2] >= 0 || at[6] >= 0
		isCount := first[0] >= '0' && first[0] <= '9' && !filePath().MatchString(first) && at[2] < 0 && !strings.ContainsAny(first, "sndt")
		isOrdinal := slices.Contains(strings.Split(ordinals, "|"), strings.ToLower(first))
		if isBare := isCount || isOrdinal && !hasNoun; !isBare || !hasNoun && standsAlone().MatchString(m.after) && !ofTests().MatchString(m.before) {
			found = append(found, m)
		}
	}
	return found
}

// documentsIn finds where a sentence speaks of documents by their kind.
func documentsIn(text string) []mention {
	return lists.Map(documents().FindAllStringIndex(text, -1), func(at []int) mention {
		return mention{text[:at[0]], text[at[1]:], []string{text[at[0]:at[1]]}}
	})
}

func (m mention) isWithdrawn() bool {
	return withdrawnBefore().MatchString(m.before) && !insists().MatchString(m.before) || withdrawnAfter().MatchString(m.after)
}

// among returns the criteria that are meant.
func (m mention) among(all []*criterion) (meant []*criterion) {
	for _, name := range m.names {
		labelled := lists.Filter(all, func(c *criterion) bool { return c.Label == name })
		number, _ := strconv.Atoi(strings.Trim(strings.TrimPrefix(name, "AC"), "#()-sndthr"))
		if word := strings.ToLower(name); word == "last" {
			meant = append(meant, all[len(all)-1])
		} else if len(labelled) > 0 {
			meant = append(meant, labelled...)
		} else if number = max(number, slices.Index(strings.Split(ordinals, "|"), word)+1); number > 0 {
			meant = append(meant, numbered(all, number)...)
		} else {
			meant = append(meant, lists.Filter(all, func(c *criterion) bool { return c.isAbout(name) })...)
		}
	}
	return meant
}

// numbered goes by the number that the task gives, and else by the place in the list.
func numbered(all []*criterion, number int) []*criterion {
	if given := lists.Filter(all, func(c *criterion) bool { return c.Number == number }); len(given) == 1 {
		return given
	} else if number <= len(all) && all[number-1].Number == 0 || len(given) > 1 {
		return all[number-1 : number]
	}
	return nil
}

func (c *criterion) isAbout(file string) bool {
	return slices.ContainsFunc(c.demands, func(d demand) bool { return d.file != "" && (spells(file, d.file) || spells(d.file, file)) })
}

// isOfKind reports whether a criterion asks for a file that may be called "the docs", "the changelog" or "the tests".
func (c *criterion) isOfKind(kind string) bool {
	return slices.ContainsFunc(c.demands, func(d demand) bool {
		switch {
		case aboutTest().MatchString(kind):
			return kindOf(d.file) == testingFile
		case strings.HasPrefix(strings.ToLower(kind), "doc"):
			return kindOf(d.file) == documentFile
		}
		return changelog().MatchString(d.file)
	})
}
