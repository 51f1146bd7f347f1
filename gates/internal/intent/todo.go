package intent

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lists"
)

var (
	asksForToDo = anyOf(`\b(?:add|leave|put|write|drop|insert|keep|with|as|just|only|mark\w*)(?: \S+){0,3}? (?:todo|fixme)s?(?:` + ends + `| (?:comment|note|marker|saying|noting))`)
	putsOff     = anyOf(`\b(?:later|out of scope|follow-?up|can wait|next (?:PR|step|time|release)|another (?:PR|change|day)|separately|not (?:yet|now|needed))\b`,
		`^\W*(?:please )?(?:don['’]?t|do not|no need|skip|leave|ignore)\b`)
	asksToRefuse = anyOf(`\b(?:throw|rais|panic|abort|refus|reject|fail|unsupported|not supported|NotImplemented|unimplemented|not implemented|immutable|read-only|no-?op|errors?\b)`)
	// goesBeyond marks a note about making better what is there.
	goesBeyond = anyOf(`\b(?:consider|maybe|perhaps|could|might|also|optimi[sz]\w*|faster|speed|perf\w*|cach\w+|memoi[sz]\w+|refactor\w*|simplif\w+|clean\w*|dedup\w*|` +
		`renam\w+|remov\w+|delete|drop|move|extract|configurable|config|document|once|upstream|future|other|more)\b`)
	wantsWildcard = anyOf(`\b(?:equals?|match\w*|contains?|compares?|accepts?)\b.{0,30}\b(?:any|every)(?:thing| value| object| item|\b)|\bwildcard|\buniversal\b|` +
		`\balways (?:be |compares? |returns? )?(?:equal|true|match)|\ball\b.{0,40}\bequal\b`)
)

const noteFillers = "implement implemented implementation unimplemented handle handling support supported add finish complete fill write make need needs still yet later " +
	"here real actual actually properly proper logic code part rest now todo fixme a an to of in on is it be do or if as at by we me are but per"

// topicOf lists the stems of what a note is about.
func topicOf(note string) (stems []string) {
	for _, word := range words(note) {
		if !slices.Contains(commonWords, word) && !slices.Contains(strings.Fields(noteFillers), word) && !slices.Contains(stems, root(word)) {
			stems = append(stems, root(word))
		}
	}
	return stems
}

// root makes "retry", "retries" and "retrying" one word.
func root(word string) string {
	for _, ending := range []string{"ies", "ied", "ing", "ed", "es", "s", "e", "y"} {
		if cut, ok := strings.CutSuffix(word, ending); ok && len(cut) >= 3 {
			return stem(strings.TrimSuffix(cut, "y"))
		}
	}
	return stem(word)
}

func shared(topic []string, text string) int {
	has := topicOf(text)
	return len(lists.Filter(topic, func(stem string) bool { return slices.Contains(has, stem) }))
}

// AsksFor reports whether a note of work left, in a function, is about the very thing that a task wants done now.
func (t Text) AsksFor(note, function string) bool {
	topic, wanted := topicOf(note), ""
	for i, sentence := range t.sentences {
		if affirms(sentence, asksForToDo()) {
			// What the note is for stands after the request, or else before it.
			at := asksForToDo().FindStringIndex(sentence)
			object := sentence[at[0]:]
			if len(topicOf(sentence[at[1]:])) == 0 {
				object = t.sentences[max(0, i-1)] + " " + sentence
			}
			if len(topic) == 0 || shared(topic, object) > 0 {
				return false
			}
		}
		for _, clause := range clauseBreak().Split(sentence, -1) {
			if !putsOff().MatchString(clause) {
				wanted += " " + clause
			} else if 2*shared(topic, clause) >= max(1, len(topic)) {
				return false
			}
		}
	}
	if len(topic) == 0 {
		return t.Mentions(function)
	}
	for _, word := range goesBeyond().FindAllString(note, -1) {
		if shared(topicOf(word), wanted) == 0 {
			return false
		}
	}
	common := shared(topic, wanted)
	// Most of its words must be the task's. Half will do for a short note, and four for a long one.
	return 2*common > len(topic) || common == 2 && len(topic) == 4 || common >= 4 && 3*common > len(topic)
}

// AsksToRefuse reports whether a task speaks of failing in the same sentence as of a function or a case.
func (t Text) AsksToRefuse(subject string) bool {
	topic := topicOf(subject)
	return slices.ContainsFunc(t.sentences, func(sentence string) bool {
		return shared(topic, sentence) >= len(topic) && asksToRefuse().MatchString(sentence)
	})
}

// SpeaksOf reports whether a text has at least half of the distinctive words of a name.
func (t Text) SpeaksOf(name string) bool {
	topic := topicOf(name)
	return len(topic) > 0 && 2*shared(topic, strings.Join(t.sentences, " ")) >= len(topic)
}

// AsksForWildcard reports whether a task wants a value that equals any other.
func (t Text) AsksForWildcard() bool { return t.has(wantsWildcard) }
