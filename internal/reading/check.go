package reading

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lazy"
)

// mostItems bounds the claims and the criteria of one reading.
const mostItems = 200

var number = lazy.Regexp(`\d{1,3}(?:[.,' ]\d{3})+|\d+`)

// BorneOut keeps what the task and the message bear out: each quote must be in its text, and each value in its quote.
func (r Reading) BorneOut(task, message string) (kept Reading) {
	task, message = spaced(task), spaced(message)
	for _, claim := range r.Claims[:min(len(r.Claims), mostItems)] {
		if claim = claim.withQuotedValues(); quotes(message, claim.Quote) && claim.isComplete() && !slices.Contains(kept.Claims, claim) {
			kept.Claims = append(kept.Claims, claim)
		}
	}
	for _, criterion := range r.Criteria[:min(len(r.Criteria), mostItems)] {
		if quotes(task, criterion.Quote) && !slices.ContainsFunc(kept.Criteria, func(c Criterion) bool { return c.Quote == criterion.Quote }) {
			kept.Criteria = append(kept.Criteria, criterion)
		}
	}
	return kept
}

// spaced makes a quote independent of where lines were wrapped.
func spaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func quotes(text, quote string) bool {
	return strings.ContainsFunc(quote, unicode.IsLetter) && strings.Contains(text, spaced(quote))
}

func (c Claim) withQuotedValues() Claim {
	for _, value := range []*string{&c.Name, &c.Path, &c.Hash, &c.From, &c.To} {
		if *value = strings.Trim(*value, "` "); *value != "" && !hasWord(c.Quote, *value) {
			// Without the name or the path that narrowed it, the claim must not grow to cover all tests.
			*value, c.Partial = "", c.Kind == Passes
		}
	}
	if c.Count != 0 && !hasNumber(c.Quote, c.Count) {
		c.Count, c.Partial = 0, true
	}
	if !slices.Contains([]string{"test", "lint", "types", "build", "format", "all"}, c.Check) {
		c.Check = ""
	}
	return c
}

// hasWord does not find a.py in data.py. Other scripts set a Latin word off by no space.
func hasWord(text, word string) bool {
	joins := func(b byte) bool {
		return b == '_' || b < unicode.MaxASCII && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
	}
	for from := 0; ; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		from += at
		end := from + len(word)
		if (from == 0 || !joins(text[from-1])) && (end == len(text) || !joins(text[end])) {
			return true
		}
	}
}

func hasNumber(text string, wanted int) bool {
	text = strings.Map(func(r rune) rune {
		if r >= '０' && r <= '９' {
			return r - '０' + '0'
		}
		return r
	}, text)
	return slices.ContainsFunc(number().FindAllString(text, -1), func(written string) bool {
		return strings.NewReplacer(".", "", ",", "", "'", "", " ", "").Replace(written) == strconv.Itoa(wanted)
	})
}

// isComplete reports whether the claim is of a known kind, and has the values that this kind needs.
func (c Claim) isComplete() bool {
	switch c.Kind {
	case Passes:
		return c.Check != "" || c.Name != ""
	case TestPasses, TestAdded:
		return c.Name != ""
	case FileCreated, FileChanged, FileRemoved:
		return c.Path != ""
	case ValueChanged:
		return c.Path != "" && c.To != ""
	}
	return slices.Contains([]string{Fails, OldFailure, Skips, NotDone, Edited, Untouched, Committed, Pushed, CleanTree, NoConflicts}, c.Kind)
}
