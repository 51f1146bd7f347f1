package change

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHunksRebuildTheNewText(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b", "c", "d", "e", "}", "@@ +1", "--- x", "+", `\\`}), 1, 30)
	rapid.Check(t, func(t *rapid.T) {
		text, want := lines.Draw(t, "before"), lines.Draw(t, "after")
		for _, h := range diffLines(strings.Join(text, "\n")+"\n", strings.Join(want, "\n")+"\n") {
			text = slices.Replace(text, h.line-1, h.line-1+len(h.removed), h.added...)
		}
		if !slices.Equal(text, want) {
			t.Errorf("got %q", text)
		}
	})
}
