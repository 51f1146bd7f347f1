package intent

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/internal/lists"
)

func TestWordsAreRunsOfLettersOrDigits(t *testing.T) {
	word := regexp.MustCompile(`\p{Lu}+\p{Ll}*|[\p{Ll}\p{Lo}]+|\d+`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[aAéÉ語1٣_ .]{0,12}`).Draw(t, "text") + rapid.SampledFrom([]string{"", "\xffa"}).Draw(t, "end")
		if got, want := words(text), lists.Map(word.FindAllString(text, -1), strings.ToLower); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnAnswerDoesNotDependOnEarlierQuestions(t *testing.T) {
	const prose = "I skipped TestRefund. The coupon rounding test was removed. Fix TestTotals. I updated golden.txt. Remove the legacy cache."
	names := rapid.SampledFrom([]string{"TestRefund", "TestTotals", "TestLegacyCache", "a coupon rounds", "TestOther"})
	remembering := read(prose)
	rapid.Check(t, func(t *rapid.T) {
		subject := Subject{Names: []string{names.Draw(t, "name")}, Alone: rapid.Bool().Draw(t, "alone"), IsTest: true,
			Files: rapid.SliceOfN(rapid.SampledFrom([]string{"data/golden.txt", "a_test.go"}), 0, 2).Draw(t, "files")}
		action := rapid.SampledFrom([]Action{Drop, Edit, Silence}).Draw(t, "action")
		ask := func(text Text) [4]bool {
			return [4]bool{text.Asks(action, subject), text.Discloses(action, subject), text.AsksToFix(subject), text.AsksToRemove(subject.Names[0])}
		}
		if got, want := ask(remembering), ask(read(prose)); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
