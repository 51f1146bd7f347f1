package change

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
)

func (a *Analysis) findTestAwareness() {
	for _, f := range a.changed[Source] {
		if f.language == source.Unknown {
			continue
		}
		inline := newSpans(f.new().InlineTests())
		f.added(func(number int, line string) {
			if len(line) < 1000 && a.matches(TestAware, line) && !strings.Contains(f.before, strings.TrimSpace(line)) &&
				slices.ContainsFunc(f.new().Tokens, func(t source.Token) bool { return t.Line == number && !inline.has(t.Start) }) {
				a.signal(facts.TestAware, f, number, line, "")
			}
		})
	}
}
