package all_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

// absentPicks apply to no sample, and there are more of them than a command line holds.
func absentPicks(suite string) []facts.Pick {
	picks := []facts.Pick{{File: "tests/test_shop.py"}, {File: "gone/gone_test.go", Definition: "TestGone"}, {Suite: "gone"}, {Name: "$(exit 1)'"}}
	for i := range 5000 {
		picks = append(picks, facts.Pick{Suite: suite, Name: fmt.Sprintf("TestThatThisTreeDoesNotHaveAndNeverHad%d", i)})
	}
	return picks
}

func TestPartsOfGo(t *testing.T) {
	t.Parallel()
	whole := config.Gate{Run: "go test ./..."}
	total, rate := facts.Pick{Suite: "shop/cart", Name: "TestTotal/two"}, facts.Pick{File: "tax/tax_test.go", Definition: "TestRate"}
	totals := []string{"passed shop/cart: TestTotal", "passed shop/cart: TestTotal/one_(1)", "passed shop/cart: TestTotal/two"}
	checkParts(t, "go", []partCase{
		{name: "each package its own", gate: whole, picks: append(absentPicks("shop/cart"), total, rate), timed: true,
			want: append([]string{"passed shop/tax: TestRate"}, totals...)},
		{name: "a method", gate: whole, picks: []facts.Pick{{File: "cart/suite_test.go", Definition: "TestMethod"}},
			want: []string{"passed shop/cart: TestSuite", "passed shop/cart: TestSuite/TestMethod"}},
		{name: "behind make", gate: config.Gate{Run: "make test"},
			picks: []facts.Pick{rate, {Suite: "shop/cart", Name: "TestLong"}, {File: "cart/it's odd_test.go", Definition: "TestNested"}},
			want:  []string{"skipped shop/cart: TestLong", "passed shop/cart: TestNested"}},
		{name: "own filters", gate: config.Gate{Run: "go test -C cart -tags extra . -run 'Total$/(two|x)|Tag|Long|Suite' -skip Long"},
			picks: []facts.Pick{{File: "cart/cart_test.go"}, {File: "cart/tagged_test.go"}},
			want:  []string{"passed shop/cart: TestTotal", "passed shop/cart: TestTotal/two", "passed shop/cart: TestTagged"}},
		{name: "in a folder, as JSON", gate: config.Gate{Run: "go test -json", Dir: "cart"},
			picks: []facts.Pick{{Suite: "shop/cart", Name: "TestTotalÜber"}, rate}, want: []string{"passed shop/cart: TestTotalÜber"}},
		{name: "a suite", gate: whole, picks: []facts.Pick{{Suite: "shop/broken"}}, want: []string{"broken shop/broken"}},
		{name: "none applies", gate: whole,
			picks: append(absentPicks("shop/broken"), facts.Pick{File: "cart/tagged_test.go"}, facts.Pick{File: "nested/nested_test.go"})},
		{name: "none in a script", gate: config.Gate{Run: "scripts/test.sh", Env: map[string]string{"OUT": filepath.Join(t.TempDir(), "c")}},
			picks: []facts.Pick{rate}},
		{name: "stop", gate: config.Gate{Run: "go test -p 2 ./..."}, stop: true,
			picks: []facts.Pick{{Suite: "shop/slow"}, {File: "tax/tax_test.go"}},
			want:  []string{"passed shop/tax: TestRate", "failed shop/tax: TestTotal"}},
		{name: "list", gate: config.Gate{Run: "make test"}, list: true,
			want: []string{"listed shop/broken: ", "listed shop/cart: ", "listed shop/slow: "}},
		{name: "list into a file", gate: config.Gate{Run: "make test > log"}, list: true, declined: true},
		{name: "no runner", gate: config.Gate{Run: "go run ./cart"}, picks: []facts.Pick{total}, declined: true},
		{name: "not on the PATH", gate: config.Gate{Run: "/opt/go/bin/go test ./..."}, picks: []facts.Pick{total}, declined: true},
	})
}
