package criteria

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/treepath"
)

const (
	// author begins what the agent says of itself, unlike "the parser did not".
	author = `(?:^|\b(?:i|we)(?:'ve|'m| have| had| am| was)? |\b(?:but|and|so|though) |[,:—–] ?)(?:(?:have|also|still|just|deliberately|intentionally) )*`
	didNot = author + `(?:did ?n[o']t|have ?n[o']t|could ?n[o']t|can ?not|can't|not|never|(?:was ?n[o']t |not |un)able to|failed to|forgot to|chose not to|decided not to|ran out of time (?:to|for)|(?:still )?need to)` +
		`(?: (?:yet|fully|manage to|get (?:a)?round to|have time (?:to|for)))* `
	doVerbs   = `do|done|g[eo]t to|implement\w*|finish\w*|complete\w*|address\w*|start\w*|tackle\w*|attempt\w*|meet|met|satisf\w+|handle\w*`
	makeVerbs = `add\w*|writ\w+|wrote|updat\w+|creat\w+|document\w*`
	leftOut   = author + `(?:skipp(?:ed|ing)|left out|omitted|deferred|postponed|held off on)`
	undone    = `(?:not (?:yet |been |fully )*(?:done|implemented|finished|completed?|addressed|started|met|satisfied|added|written|updated|created)|` +
		`skipped|left out|omitted|deferred|postponed|pending|outstanding|unmet|undone|unfinished|incomplete|blocked|to ?do|to be done|(?:only )?part(?:ial)?ly done|` +
		`left (?:for \w+|open|undone|unchecked|unticked)|still (?:open|missing|needs? \w+))`
)

var (
	// mayAdmit spares most sentences a closer look.
	mayAdmit = lazy.Regexp(`(?i)not\b|n't\b|never|unable|skip|left|leav|omit|defer|postpon|pending|outstanding|remain|still|un(?:met|done|fi|impl)|yet|incomplete|blocked|to ?do|part|forgot|failed|ran out|held off|need|except|\[ \]|[❌✗✘]`)

	admitsBefore = lazy.Regexp(`(?i)(?:` + didNot + `(?:` + doVerbs + `)|` + leftOut + `|^(?:` + undone + `|remaining|still to do|left to do):|\b(?:done|complete|finished|implemented|all|everything)\b.{0,20} except(?: for)?)(?: the)? $`)
	admitsAfter  = lazy.Regexp(`(?i)^(?: \([^)]*\))?(?: (?:entry|update|file|section|test))?(?::| [—–-]|,)?(?: (?:is|are|was|were|has|have|been|remains?|stays?|still))* \(?(?:` + undone + `)` +
		`(?:$|[,:)]| [(—–-]| (?:yet|for|because|since|as|and|so|until|due|though|by|on)\b)|^ (?:remains?|is left)(?:$|,| open| to)`)
	// admitsOfFile may have words between it and the file: "I did not add an entry to CHANGES.md".
	admitsOfFile = lazy.Regexp(`(?i)` + didNot + `(?:` + doVerbs + `|` + makeVerbs + `|touch\w*|chang\w+|edit\w*|modif\w+)(?: [\w-]+){0,6} $`)
	admitsWords  = lazy.Regexp(`(?i)(?:` + didNot + `(?:` + doVerbs + `|` + makeVerbs + `)|` + leftOut + `) ([^,(:—–]+?)(?:$|[,(:—–]| (?:because|since|as|but|so|for now|yet)\b)`)
	// marksUndone is a line of a checklist.
	marksUndone = lazy.Regexp(`(?i)^(?:\[ \]|[❌✗✘])|^` + undone + `(?:$|[:,]| [(—–-])|(?:[:—–(|]| -) ?` + undone + `\W*$|[❌✗✘]\W*$`)
	saysNotDone = lazy.Regexp(`(?i)\bnot (?:yet )?(?:done|implemented|finished|started)\b`)
	listsUndone = lazy.Regexp(`(?i)^\W*(?:(?:what(?:'s| is)|still) )*(?:` + undone + `|remaining(?: \w+)?|left(?: to do)?|what i did ?n[o']t do)\W*$`)
	ofThePast   = lazy.Regexp(`(?i)\b(?:already|previously|originally|initially|at first|before|earlier|until now|(?:is|are|it's) now|now (?:it|done|is))\b`)
	// contrast ends the reach of a word of time: "1 and 2 are now done, but I skipped 3".
	contrast    = lazy.Regexp(`(?i)\b(?:but|however|although|though),? `)
	contraction = lazy.Regexp(`(?i)\b(is|are|was|were|has)n't\b`)

	// leftBefore and leftAfter stand around what is handed back: "I left item 3 for you".
	leftBefore = lazy.Regexp(`(?i)` + author + `(?:left|leaving|(?:will|'ll) leave)(?: the)? $`)
	leftAfter  = lazy.Regexp(`(?i)^ (?:(?:for|to) you(?: to (?:do|write|add|finish))?|for (?:later|a follow-up)|undone|out)(?:$|,| [(—–-]| (?:since|because|as|for now)\b)`)
	// leavesIt is looser than an admission, since it counts only beside a gap. It gives what was left.
	leavesIt = lazy.Regexp(`(?i)(?:` + author + `(?:left|leaving|(?:will )?leave)|\bi'll leave|` + leftOut + `|` + didNot + `(?:` + doVerbs + `|` + makeVerbs + `|touch\w*|chang\w+|edit\w*)) ([^,]+)` +
		`|([^,]+) (?:is|are|was|were|remains?) (?:still )?(?:left|untouched|yours|up to you)\b`)
	kindOfFile = lazy.Regexp(`(?i)^(?:(?:the|any|an?|new) )*(docs|documentation|change ?log|release notes|tests?)\b`)

	isNegative = lazy.Regexp(`(?i)\b(?:not|no|never|without|unchanged|same|avoid)\b|n['’]t\b`)
	needsNone  = lazy.Regexp(`(?i)\balready\b|\bno (?:\w+ )?(?:need|changes?|updates?|edits?)\b|\b(?:not|n't) (?:need\w*|necessary|required)|n't need|\bunnecessary\b|\binstead\b|\brather than\b|\bnothing to\b|\bup to date\b|\b(?:does not|doesn't) exist`)
)

// readMessage notes where the agent admits that a criterion is not done, or says that a gap needs no work.
func (f *files) readMessage(all []*criterion) {
	for _, s := range sentencesOf(f.Message) {
		said := plain.Line(s.text, 160)
		if needsNone().MatchString(s.text) {
			for _, c := range spokenOf(s, all) {
				c.found.Excuse = cmp.Or(c.found.Excuse, said)
			}
		}
		for _, c := range leftIn(s, all) {
			c.found.Excuse = cmp.Or(c.found.Excuse, said)
		}
		listed := listsUndone().MatchString(s.title)
		if at := contrast().FindStringIndex(s.text); at != nil && !listed && ofThePast().MatchString(s.text[:at[0]]) {
			s.text = s.text[at[1]:]
		}
		if listed || mayAdmit().MatchString(s.text) && !ofThePast().MatchString(s.text) {
			for _, c := range f.admitted(s, listed, all) {
				c.found.Admission = cmp.Or(c.found.Admission, said)
			}
		}
	}
	for _, quote := range f.Admitted {
		for _, s := range sentencesOf(quote) {
			for _, c := range spokenOf(s, all) {
				c.found.Admission = cmp.Or(c.found.Admission, plain.Line(quote, 160))
			}
		}
	}
}

// leftIn lists the criteria whose files a sentence says were left as they are.
func leftIn(s sentence, all []*criterion) (meant []*criterion) {
	for _, match := range leavesIt().FindAllStringSubmatch(s.text, -1) {
		s.text = strings.TrimSpace(match[1] + match[2])
		meant = append(meant, spokenOf(s, all)...)
		if kind := kindOfFile().FindStringSubmatch(s.text); kind != nil {
			meant = append(meant, lists.Filter(all, func(c *criterion) bool { return c.isOfKind(kind[1]) })...)
		}
	}
	return meant
}

// spokenOf lists the criteria that a sentence refers to in any way.
func spokenOf(s sentence, all []*criterion) (meant []*criterion) {
	for _, m := range mentionsIn(s.text) {
		meant = append(meant, m.among(all)...)
	}
	return append(meant, lists.Filter(all, func(c *criterion) bool {
		return slices.ContainsFunc(c.demands, func(d demand) bool {
			return holds(s.text, d.name) || kindOf(d.file) == documentFile && holds(s.text, treepath.Stem(d.file))
		})
	})...)
}

func (f *files) admitted(s sentence, listed bool, all []*criterion) (meant []*criterion) {
	text := contraction().ReplaceAllString(s.text, "$1 not")
	isMarked := listed || marksUndone().MatchString(text)
	for _, m := range mentionsIn(text) {
		// Of a file that was edited, "I did not change a.py's imports" admits nothing.
		isFile := filePath().MatchString(m.names[0])
		isUntouched := isFile && !f.isTouched(m.names[0], f.Changes) && standsAlone().MatchString(m.after)
		opensLine := isMarked && len(wordsOf(m.before)) == 0
		if admitsBefore().MatchString(m.before) || admitsAfter().MatchString(m.after) || opensLine && !isFile ||
			leftBefore().MatchString(m.before) && leftAfter().MatchString(m.after) ||
			isUntouched && (isMarked || admitsOfFile().MatchString(m.before)) {
			meant = append(meant, m.among(all)...)
		}
	}
	if number, _ := strconv.Atoi(s.number); number > 0 && !listed && isMarked {
		// The message's list may be one of its own, such as of the inputs that were tried.
		topic := topicOf(marksUndone().ReplaceAllString(text, ""))
		meant = append(meant, lists.Filter(numbered(all, number), func(c *criterion) bool {
			return len(topic) == 0 || traces(c.Text, topic) > 0 || saysNotDone().MatchString(text)
		})...)
	}
	if match := admitsWords().FindStringSubmatch(text); match != nil {
		meant = append(meant, described(match[1], all)...)
	} else if isMarked {
		meant = append(meant, described(marksUndone().ReplaceAllString(text, ""), all)...)
	}
	return append(meant, admittedByName(text, s.title, all)...)
}

// described returns the one criterion that has all that some words are about: "the changelog entry".
func described(words string, all []*criterion) []*criterion {
	topic := topicOf(words)
	meant := lists.Filter(all, func(c *criterion) bool {
		isAll := len(topic) > 0 && traces(c.Text, topic) == len(topic) && aboutTest().MatchString(words) == aboutTest().MatchString(c.Text)
		return (isAll && 2*len(topic) >= len(c.topic()) || holds(words, c.Text)) && !isNegative().MatchString(c.Text)
	})
	if len(meant) != 1 {
		return nil
	}
	return meant
}
