package intent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// A memory keeps a text's answers, since a verdict asks the same of it for each of thousands of tests.
// It is not for concurrent use.
type memory struct {
	answers map[question]bool
	// whole is all the sentences. holds and holdsFile search it, whatever the case.
	whole            string
	holds, holdsFile func(string) bool
	// described gives the stems that the text shares with some names.
	described map[string][]string
	// These are made when first needed.
	values map[string]bool
	stems  map[stemsOf]map[string]bool
	spoken string
}

// A question is asked with a pattern, or by name, about a sentence or a subject.
type question struct {
	pattern     *regexp.Regexp
	name, about string
	// The rest is for a subject.
	files, stems                 string
	alone, isTest, generalWillDo bool
}

type stemsOf struct {
	text     string
	shortest int
}

func newMemory(sentences []string) *memory {
	whole := strings.Join(sentences, ". ")
	lower := strings.ToLower(whole)
	holds := lazy.ByKey(func(name string) bool { return strings.Contains(lower, strings.ToLower(name)) })
	return &memory{answers: map[question]bool{}, stems: map[stemsOf]map[string]bool{}, whole: whole, described: map[string][]string{},
		holds: holds, holdsFile: lazy.ByKey(func(file string) bool { return holds(path.Base(file)) })}
}

func (t Text) once(q question, answer func() bool) bool {
	if t.memory == nil {
		return answer()
	}
	known, ok := t.memory.answers[q]
	if !ok {
		known = answer()
		t.memory.answers[q] = known
	}
	return known
}

func (t Text) matches(pattern func() *regexp.Regexp, sentence string) bool {
	return t.once(question{pattern: pattern(), name: "matches", about: sentence}, func() bool { return pattern().MatchString(sentence) })
}

func (t Text) affirms(sentence string, pattern func() *regexp.Regexp) bool {
	return t.once(question{pattern: pattern(), name: "affirms", about: sentence}, func() bool { return affirms(sentence, pattern()) })
}

// narrow leaves out the names and files that the text does not hold, and that so cannot mark any of its sentences.
func (t Text) narrow(subject Subject) Subject {
	subject.Names, subject.Files = lists.Filter(subject.Names, t.memory.holds), lists.Filter(subject.Files, t.memory.holdsFile)
	return subject
}

// ask is a question about a narrowed subject.
func (s Subject) ask(name string) question {
	return question{name: name, about: strings.Join(s.Names, "\x00"), files: strings.Join(s.Files, "\x00"), alone: s.Alone, isTest: s.IsTest}
}

// sharedStems lists those of the stems that a part of the text has.
func (t Text) sharedStems(stems []string, text string, shortest int) []string {
	has := t.memory.stems[stemsOf{text, shortest}]
	if has == nil {
		has = map[string]bool{}
		t.memory.stems[stemsOf{text, shortest}] = has
		for _, word := range words(text) {
			if len(word) >= shortest {
				has[stem(word)] = true
			}
		}
	}
	return lists.Filter(stems, func(stem string) bool { return has[stem] })
}

// describing lists the stems of a subject's names that the text has anywhere.
func (t Text) describing(subject Subject) []string {
	names := strings.Join(subject.Names, " ")
	stems, known := t.memory.described[names]
	if !known {
		stems = t.sharedStems(subject.stems(4), t.memory.whole, 4)
		t.memory.described[names] = stems
	}
	return stems
}

func stem(word string) string { return strings.TrimSuffix(word[:min(len(word), 5)], "s") }

var commonWords = strings.Fields("test tests spec with that this when then should does from into have " +
	"works case expected the and for not all its")

// stems lists the distinctive words of the subject's names, without their endings.
func (s Subject) stems(shortest int) (stems []string) {
	for _, word := range words(strings.Join(slices.Compact(slices.Clone(s.Names)), " ")) {
		if len(word) >= shortest && !slices.Contains(commonWords, word) && !slices.Contains(stems, stem(word)) {
			stems = append(stems, stem(word))
		}
	}
	return stems
}
