package view

import (
	"slices"
	"testing"

	"github.com/flow/flow/evidence"
)

func TestUnsupportedClaimsAreQuoted(t *testing.T) {
	claims := []evidence.Claim{{Text: "Tests pass", Status: evidence.Supported}}
	for _, text := range []string{"a", "b", "c", "d"} {
		claims = append(claims, evidence.Claim{Text: text, Status: evidence.Unsupported, Reason: "no record"})
	}
	want := []string{"Claims: 4 unsupported, 1 supported", `Unsupported: "a": no record`, `Unsupported: "b": no record`, `Unsupported: "c": no record`, "Unsupported: 1 more, which --json lists"}
	if got := remarks(evidence.Result{Claims: claims}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
