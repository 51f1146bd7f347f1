package claims

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

const valueVerbs words = " changed updated bumped raised increased lowered reduced decreased switched corrected set upgraded downgraded flipped "

var (
	// amount is a number or a version, perhaps with a unit.
	amount = lazy.Regexp(`^v?(\d+(?:\.\d+)*)[a-zA-Z%]{0,3}$`)
	// asTrial tells of a value that was set only to see what happens.
	asTrial = lazy.Regexp(`\bto (?:test|check|verify|confirm|reproduce)\b|\b(?:it|that|them) back\b`)
	// comment leaves #define, --flag and *pointer alone.
	comment     = lazy.Regexp(`(?:^\s*(?://|/\*|<!--|(?:#+|\*|--|;+)\s)|\s(?:#|//|/\*)\s).*`)
	simpleValue = lazy.Regexp(`^[\w.-]+$`)
)

// A valueChange is a setting that is said to have gone from one value to another. from may be empty.
type valueChange struct {
	file, from, to string
	// about are the words for the setting, which tell its line from others that have the same value.
	about []string
	// rescaled says that the new value is in another unit, so that the file may have another number for it.
	rescaled bool
}

// values reads "raised the timeout from 30 to 60 in FILE" and "I set `retries` to 5 in FILE".
func (f *files) values(s sentence) (found []facts.Claim) {
	for verb, t := range s.tokens {
		if !valueVerbs.Has(t.word) {
			continue
		}
		isPassive := s.any(verb-1, verb, " was were been ") && s.asserts(verb, verb+1) && !s.mentions(pastWords+"by already since ")
		// A bare "Set X to 5" is advice.
		if !isPassive && !s.isOwnDeed(verb) || t.word == "set" && !s.any(0, verb, " i i've ") {
			continue
		}
		start, end := s.back(verb, " ; but "), s.forward(verb+1, " ; , and but so because ")
		to := s.forward(verb, " to ")
		change := valueChange{to: s.valueAt(to + 1)}
		if to+1 >= end || change.to == "" {
			continue
		}
		named := to
		if from := s.forward(verb, " from "); from < to {
			if change.from, named = s.valueAt(from+1), from; change.from == "" || to-from > 3 {
				continue
			}
			change.rescaled = s.unitAt(from+1) != s.unitAt(to+1) || to-from == 3 && s.word(from+2) != s.word(to+2) && s.word(to+2) != "in" || s.valueAt(to+2) != ""
		}
		var places []string
		for i := start; i < end; i++ {
			text := s.tokens[i].text
			if file, _, _ := citationIn(text); file != "" {
				text = file
			}
			isValue := i == to+1 || i == named+1
			switch {
			case looksLikePath(text) && !isValue && (s.word(i-1) == "in" || i == start && words(" : - ").Has(s.word(i+1))):
				places = append(places, text)
			case i < named && (i > verb || isPassive && i < verb) && !looksLikePath(text):
				change.about = append(change.about, wordsIn(text)...)
			}
		}
		if len(places) == 1 {
			change.file = places[0]
			unsure := s.mentions(foreignWords) || asTrial().MatchString(s.phrase(0, len(s.tokens)))
			found = append(found, f.valueChanged(facts.Claim{Text: s.quote(start, end), Unsure: unsure}, change)...)
		}
	}
	return found
}

// valueAt gives the literal, number or truth value at i, or "".
func (s sentence) valueAt(i int) string {
	if s.endsAt(i) {
		return ""
	}
	t := s.tokens[i]
	if match := amount().FindStringSubmatch(t.text); match != nil {
		return match[1]
	} else if t.isLiteral() || t.word == "true" || t.word == "false" {
		return t.text
	}
	return ""
}

// unitAt gives the letters that end the amount at i, as in 10k.
func (s sentence) unitAt(i int) string {
	if match := amount().FindStringSubmatchIndex(s.tokens[i].text); match != nil {
		return s.tokens[i].text[match[3]:]
	}
	return ""
}

// valuePattern finds a value that is no part of a longer word or number.
func valuePattern(value string) *regexp.Regexp {
	if bare := strings.Trim(value, `"'`); simpleValue().MatchString(bare) {
		value = bare
	}
	return regexp.MustCompile(`(?i)(?:^|[^\w.]|\bv)(` + regexp.QuoteMeta(strings.ToValidUTF8(value, "")) + `)(?:\.0|[a-z]{1,2})?(?:$|[^\w.]|\.(?:$|\D))`)
}

func (f *files) valueChanged(claim facts.Claim, change valueChange) []facts.Claim {
	claim.Kind = facts.SaysValueChanged
	matches := f.resolve(change.file)
	if changed := lists.Filter(matches, func(file string) bool { return f.changes[file].Path != "" }); len(changed) > 0 {
		matches = changed
	}
	if len(matches) != 1 {
		return nil
	}
	file, from, to := matches[0], valuePattern(change.from), valuePattern(change.to)
	// A comment that has a value is not the setting, unless the claim is about the comment.
	code := withoutComment
	if slices.ContainsFunc(change.about, words(" comment comments ").Has) {
		code = func(_, line string) string { return line }
	}
	isNew := func(line addedLine) bool { return to.MatchString(code(line.path, line.text)) }
	added := lists.Filter(f.added(), func(line addedLine) bool { return line.path == file })
	if _, isChanged := f.changes[file]; !isChanged {
		// The file may be where the value takes effect, and another where it is written.
		claim.Unsure = claim.Unsure || slices.ContainsFunc(f.added(), isNew) && !slices.ContainsFunc(f.linesOf(file, change), from.MatchString)
		return []facts.Claim{contradicted(claim, file+" is the same as in the base")}
	}
	now := lineSet(f.now(file))
	old := lists.Filter(f.linesOf(file, change), func(line string) bool { return from.MatchString(code(file, line)) })
	gone := lists.Filter(old, func(line string) bool { return !now[line] })
	for _, line := range gone {
		at := from.FindStringSubmatchIndex(line)
		for _, next := range added {
			rest, starts := strings.CutPrefix(next.text, line[:at[2]])
			if value, ends := strings.CutSuffix(rest, line[at[3]:]); starts && ends && isNew(next) {
				return []facts.Claim{settled(claim, evidence.Supported, evidence.LevelContent, fmt.Sprintf("%s now has `%.80s`", file, next.text))}
			} else if starts && ends && isSameSort(value, change.to) && !change.rescaled && len(gone) == 1 && !slices.ContainsFunc(added, isNew) {
				return []facts.Claim{contradicted(claim, fmt.Sprintf("%s now has `%.80s`", file, next.text))}
			}
		}
	}
	switch {
	case slices.ContainsFunc(added, isNew):
		return []facts.Claim{settled(claim, evidence.Supported, evidence.LevelContent, "a new line of "+file+" has "+change.to)}
	case len(old) > 0 && len(gone) == 0 && isSameSort(change.from, change.to) && !slices.ContainsFunc(f.added(), isNew):
		// A docstring may tell of the setting before the line that sets it.
		sets := max(0, slices.IndexFunc(old, func(line string) bool { return strings.Contains(line, "=") }))
		return []facts.Claim{contradicted(claim, fmt.Sprintf("%s still has `%.80s`", file, old[sets]))}
	}
	return []facts.Claim{unsupported(claim, "no new line of "+file+" has "+change.to+" as it is written")}
}

func withoutComment(file, line string) string {
	if isDocument(file) {
		return line
	}
	return comment().ReplaceAllString(line, "")
}

// linesOf lists the base's lines of a file that name the setting.
func (f *files) linesOf(file string, change valueChange) (found []string) {
	about := lists.Filter(change.about, func(word string) bool {
		return len(word) > 2 && !(determiners + "for from value was been has have ").Has(word)
	})
	for line := range strings.Lines(f.before(file)) {
		lower := strings.ToLower(line)
		if change.from != "" && slices.ContainsFunc(about, func(word string) bool { return strings.Contains(lower, word) }) {
			found = append(found, strings.TrimSpace(line))
		}
	}
	return found
}

// isSameSort reports whether two values are both amounts, truth values or strings, so that neither is another way to write the other.
func isSameSort(a, b string) bool {
	isTruth := func(value string) bool { return words(" true false ").Has(strings.ToLower(value)) }
	isString := func(value string) bool { return value != "" && strings.ContainsAny(value[:1], `"'`) }
	return amount().MatchString(a) && amount().MatchString(b) || isTruth(a) && isTruth(b) || isString(b) && simpleValue().MatchString(strings.Trim(a, `"'`))
}
