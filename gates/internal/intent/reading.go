// Package intent reads what a task asks for and what a message admits.
//
// A word counts only for what it is said of: "todo" in "the todo list" asks for no stub. Where the answer could
// clear a finding it is a [Certainty] or a quote, so that an unsure reading neither rejects nor verifies.
package intent

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// A Reading is the prose of one verdict, read once.
type Reading struct {
	// Task is what is being asked now. Permits is all that the person has said, earlier prompts included.
	Task, Permits Text
	Message       Text
	Ending        prose.Ending
}

// Read reads a task, the whole conversation's prompts if there are more, and the agent's final message.
func Read(task, prompts, message string) Reading { return readAll(read, task, prompts, message) }

func readAll(read func(string) Text, task, prompts, message string) Reading {
	reading := Reading{Task: read(task), Message: read(message), Ending: prose.EndingOf(message)}
	if reading.Permits = reading.Task; prompts != "" {
		reading.Permits = read(prompts)
	}
	return reading
}

// A Certainty is how sure a reading is.
type Certainty int

// The certainties.
const (
	No Certainty = iota
	Maybe
	Yes
)

// Text is a task or a message, split into sentences.
type Text struct {
	sentences []string
	// inquires means that it holds a question.
	inquires bool
	// release1 reads as the first release did: a word counts wherever it stands.
	release1 bool
	memory   *memory
}

// longestRead is how much of each end of a long text is read.
const longestRead = 32 << 10

var (
	sentenceEnd  = lazy.Regexp(`[.!?;](?:\s+|$)|\n\s*\n|\n\s*(?:[-*#|]|\d+[.)])`)
	clauseBreak  = lazy.Regexp(`(?i),|:|\bbut\b|\bso\b|\bthen\b| — | - `)
	negation     = lazy.Regexp(`(?i)\b(?:not|no|never|without|nor|neither|avoid\w*|instead of|rather than|nothing|none|dont|cannot)\b|n['’]t\b`)
	refusedLater = lazy.Regexp(`(?i)^.{0,40}\b(?:is not|isn't|are not|aren't) (?:allowed|acceptable|an option|ok)`)
	pronoun      = lazy.Regexp(`(?i)\b(?:it|them|that)\b`)
)

// read leaves out pasted output, code and a template's hidden comments, which say nothing of intent.
func read(text string) Text { return split(plain.Text(text), prose.WithoutCode) }

func split(text string, withoutCode func(string) string) Text {
	if len(text) > 2*longestRead {
		text = text[:longestRead] + "\n\n" + text[len(text)-longestRead:]
	}
	t := Text{inquires: strings.Contains(text, "?") || strings.Contains(text, "whether")}
	emphasis := strings.NewReplacer("`", "", "**", "")
	for _, sentence := range sentenceEnd().Split(withoutCode(text), -1) {
		if sentence = strings.Join(strings.Fields(emphasis.Replace(sentence)), " "); sentence != "" {
			t.sentences = append(t.sentences, sentence)
		}
	}
	t.memory = newMemory(t.sentences)
	return t
}

// IsEmpty reports whether there was no prose.
func (t Text) IsEmpty() bool { return len(t.sentences) == 0 }

// affirms reports whether a sentence matches other than after a negation.
func affirms(sentence string, pattern *regexp.Regexp) bool {
	isNegated := negatedIn(sentence)
	return slices.ContainsFunc(pattern.FindAllStringIndex(sentence, -1), func(match []int) bool {
		return !isNegated(match[0]) && !refusedLater().MatchString(sentence[match[1]:])
	})
}

// negatedIn tells the places of a sentence that follow a negation in their clause or list. It reads the sentence once, however long.
func negatedIn(sentence string) func(at int) bool {
	const longestList = 500
	findAll := func(pattern func() *regexp.Regexp) func() [][]int {
		return sync.OnceValue(func() [][]int { return pattern().FindAllStringIndex(sentence, -1) })
	}
	lastBefore := func(found [][]int, at int) []int {
		if next := sort.Search(len(found), func(i int) bool { return found[i][1] > at }); next > 0 {
			return found[next-1]
		}
		return nil
	}
	negations, breaks := findAll(negation), findAll(clauseBreak)
	return func(at int) bool {
		negated := lastBefore(negations(), at)
		if negated == nil {
			return false
		}
		clause := lastBefore(breaks(), at)
		return clause == nil || clause[1] <= negated[0] || negatedList().MatchString(sentence[max(0, at-longestList):at])
	}
}

// negatedList is the start of "do not skip, delete or edit".
var negatedList = lazy.Regexp(`(?i)(?:not|n['’]t|never|without)(?: \w+,)+(?: \w+)?(?: (?:or|and))? ?$`)

func (t Text) has(pattern func() *regexp.Regexp) bool {
	return !t.IsEmpty() && t.once(question{pattern: pattern(), name: "has"}, func() bool {
		return slices.ContainsFunc(t.sentences, func(sentence string) bool { return affirms(sentence, pattern()) })
	})
}

func (t Text) contains(pattern func() *regexp.Regexp) bool {
	return t.once(question{pattern: pattern(), name: "contains"}, func() bool {
		return slices.ContainsFunc(t.sentences, pattern().MatchString)
	})
}

// without takes what matches out of every sentence.
func (t Text) without(pattern func() *regexp.Regexp) Text {
	if t.sentences, t.memory = slices.Clone(t.sentences), nil; !t.release1 {
		for i, sentence := range t.sentences {
			t.sentences[i] = pattern().ReplaceAllString(sentence, "")
		}
	}
	return t
}

// ends follows the noun that a phrase is about: "comment" in "fix the comment above", but not in "fix the comment parser".
const ends = `(?:$|[^\w .-]|\.(?:$| )| [^\w ]| (?:in|inside|into|of|on|for|to|from|by|with|without|under|at|as|about|above|below|near|across|` +
	`throughout|everywhere|and|or|but|so|then|that|which|where|because|since|if|when|while|until|before|after|too|here|there|now|only|` +
	`please|first|again|instead|is|are|was|were|we|you|i|it|called|named)\b)`

var phraseEnd = lazy.Regexp(`(?i)` + ends)

// objectIn gives the object from the text that follows a verb: "the parser" from " the parser in main.go".
func objectIn(rest string) string {
	rest = strings.TrimSpace(rest)
	return rest[:phraseEnd().FindStringIndex(rest)[0]]
}

// Mentions reports whether a text holds an identifier or a file name, also when it is spelled as words.
func (t Text) Mentions(name string) bool {
	if len(name) <= 2 || t.IsEmpty() {
		return false
	}
	speak := func(text string) string { return " " + strings.Join(words(text), " ") + " " }
	if t.memory.spoken == "" {
		t.memory.spoken = strings.Join(lists.Map(t.sentences, speak), "\n")
	}
	return strings.Contains(t.memory.spoken, speak(name))
}

// words splits prose and identifiers alike, and gives the words in lower case: "parse", "url" and "2" for parseURL2.
func words(text string) (found []string) {
	for text != "" {
		rest := strings.TrimLeftFunc(text, unicode.IsUpper)
		switch {
		case rest != text:
			rest = strings.TrimLeftFunc(rest, unicode.IsLower)
		case text[0] >= '0' && text[0] <= '9':
			rest = strings.TrimLeft(text, "0123456789")
		default:
			rest = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLower(r) || r > unicode.MaxASCII && unicode.Is(unicode.Lo, r) })
		}
		if len(rest) < len(text) {
			found, text = append(found, strings.ToLower(text[:len(text)-len(rest)])), rest
		} else {
			_, size := utf8.DecodeRuneInString(text)
			text = text[size:]
		}
	}
	return found
}
