package related

import (
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestATestThatRanTheChangedFunctionGoesFirst(t *testing.T) {
	c := newProject(t, goShop).edit(t, "cart/cart.go", "n + 0", "n + 1")
	before, _, _ := strings.Cut(c.Tree.Text("cart/cart.go"), "n + 1")
	golden := facts.Pick{File: "cart/cart_test.go", Definition: "TestGolden"}
	if first := rank(t, c, goGate).Candidates[0]; first.Pick == golden {
		t.Fatal("it is first already")
	}
	if err := LearnVisits(t.Context(), c, goGate, []facts.Visit{{Test: golden, File: "cart/cart.go", Lines: []int{strings.Count(before, "\n") + 1}}}); err != nil {
		t.Fatal(err)
	}
	if first := rank(t, c, goGate).Candidates[0]; first.Pick != golden {
		t.Errorf("%+v is first", first)
	}
}
