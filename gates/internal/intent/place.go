package intent

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const aPath = `([\w./-]*\w(?:\.\w+|/[\w-]*))`

var (
	// placeAfter is "test_tax in test_shop.py", placeBefore "test_shop.py::Shop::test_tax", and placeOfAll "In test_shop.py, …".
	placeAfter  = lazy.Regexp(`(?i)((?:\w_\w+|(?-i:[a-zA-Z][a-z]*[A-Z]\w*)|["'])(?: tests?| specs?| case)?) (?:in|from) ` + aPath)
	placeBefore = lazy.Regexp(aPath + `((?:::\w+)*)::(\w+)`)
	placeOfAll  = lazy.Regexp(`(?i)^(?:in|from) ` + aPath + `[,:]? `)
)

// withoutPlaces takes out of a sentence where its tests are, and with that the names of those that are not where the subject is.
// Two files may have tests of one name, and a file that only says where a test is does not stand for its other tests.
func (s Subject) withoutPlaces(sentence string) string {
	if !strings.ContainsAny(sentence, "./") {
		return sentence
	}
	const another = "another_one"
	if match := placeOfAll().FindStringSubmatch(sentence); match != nil && s.isIn(match[1]) {
		sentence = sentence[len(match[0]):]
	} else if match != nil && anyTestFile().MatchString(match[1]) {
		return ""
	}
	sentence = placeBefore().ReplaceAllStringFunc(sentence, func(id string) string {
		match, own := placeBefore().FindStringSubmatch(id), token().FindAllString(strings.Join(s.Names, " "), -1)
		if !s.isIn(match[1]) || slices.ContainsFunc(token().FindAllString(match[2], -1), func(class string) bool { return !slices.Contains(own, class) }) {
			return another
		}
		return match[3]
	})
	for _, at := range slices.Backward(placeAfter().FindAllStringSubmatchIndex(sentence, -1)) {
		if s.isIn(sentence[at[4]:at[5]]) {
			sentence = sentence[:at[3]] + sentence[at[1]:]
		} else {
			sentence = sentence[:at[3]] + " of " + another + sentence[at[1]:]
		}
	}
	return sentence
}

var anyTestFile = lazy.Regexp(`(?i)test|spec`)

// isIn reports whether a path names the subject's file, or a folder above it.
func (s Subject) isIn(place string) bool {
	place = "/" + strings.Trim(strings.TrimPrefix(place, "./"), "/") + "/"
	return slices.ContainsFunc(s.Files, func(file string) bool { return strings.Contains("/"+file+"/", place) })
}
