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
	picks := []facts.Pick{
		{File: "tests/test_shop.py"}, {File: "gone/gone_test.go", Definition: "TestGone"}, {Suite: "gone"}, {Name: "$(exit 1)'"},
	}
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
		{name: "leaves a stamp", gate: config.Gate{Run: "go test ./... && touch tested"}, picks: []facts.Pick{total}, declined: true},
		{name: "no runner", gate: config.Gate{Run: "go run ./cart"}, picks: []facts.Pick{total}, declined: true},
		{name: "not on the PATH", gate: config.Gate{Run: "/opt/go/bin/go test ./..."}, picks: []facts.Pick{total}, declined: true},
	})
}

func TestPartsOfCargo(t *testing.T) {
	t.Parallel()
	const lib, docs = "the_shop src/lib.rs", "the_shop doc-tests"
	whole, sums := config.Gate{Run: "cargo test"}, facts.Pick{File: "src/lib.rs", Definition: "sums"}
	cart, later := facts.Pick{File: "tests/cart.rs"}, facts.Pick{Suite: "later tests/later.rs"}
	checkParts(t, "cargo", []partCase{
		{name: "each form", gate: whole, picks: append(absentPicks(lib), sums, cart, later, facts.Pick{Suite: lib, Name: "tax::größe"}),
			timed: true, want: []string{
				"passed " + lib + ": tests::sums", "passed " + lib + ": tax::größe", "failed cart tests/cart.rs: total",
				"passed later tests/later.rs: last",
			}},
		{name: "a crate's root", gate: whole, picks: []facts.Pick{{File: "src/lib.rs"}}, want: []string{
			"passed " + lib + ": tests::sums", "passed " + lib + ": tests::sums_twice", "passed " + docs + ": src/lib.rs - double",
		}},
		{name: "behind make", gate: config.Gate{Run: "make test"}, picks: []facts.Pick{{File: "src/tax.rs"}, cart},
			want: []string{"passed " + lib + ": tax::größe"}},
		{name: "own filter", gate: config.Gate{Run: "cargo test -q twice"}, picks: []facts.Pick{{File: "src/lib.rs"}, cart},
			want: []string{"passed " + lib + ": tests::sums_twice"}},
		{name: "none applies", gate: whole, picks: absentPicks(lib)},
		{name: "stop", gate: whole, picks: []facts.Pick{cart, later}, stop: true, want: []string{"failed cart tests/cart.rs: total"}},
		{name: "list", gate: config.Gate{Run: "cargo test -- --skip sums --skip last"}, list: true, want: []string{
			"listed " + lib + ": tax::rate", "listed " + lib + ": tax::größe", "listed cart tests/cart.rs: total",
			"listed " + docs + ": src/lib.rs - double",
		}},
		{name: "nextest", gate: config.Gate{Run: "cargo nextest run && cargo test --doc"}, picks: []facts.Pick{sums}, declined: true},
	})
}

func TestPartsOfCTest(t *testing.T) {
	t.Parallel()
	const odd = "c++ (it's [odd])"
	whole := config.Gate{Run: "ctest --test-dir build --no-tests=error --output-junit junit.xml", Report: "build/junit.xml"}
	checkParts(t, "ctest", []partCase{
		{name: "each form", gate: whole, picks: append(absentPicks(""), facts.Pick{File: "tests/total_test.c"}, facts.Pick{Name: odd}),
			timed: true, want: []string{"failed : total", "passed : " + odd}},
		{name: "with what it follows", gate: whole, picks: []facts.Pick{{File: "tests/run.sh"}},
			want: []string{"passed : tax", "passed : tax.script"}},
		{name: "behind make", gate: config.Gate{Run: "make test"}, picks: []facts.Pick{{Name: "total"}, {Name: "tax.script"}, {Name: "tax"}},
			want: []string{"passed : tax"}},
		{name: "none applies", gate: whole, picks: absentPicks("")},
		{name: "stop", gate: whole, picks: []facts.Pick{{Name: "total"}, {Name: odd}}, stop: true, want: []string{"failed : total"}},
		{name: "list", gate: whole, list: true, want: []string{"listed : tax", "listed : total", "listed : " + odd, "listed : tax.script"}},
		{name: "a dashboard", gate: config.Gate{Run: "ctest -T Test"}, picks: []facts.Pick{{Name: "tax"}}, declined: true},
	})
}

func TestPartsOfMaven(t *testing.T) {
	t.Parallel()
	whole, cart := config.Gate{Run: "mvn -B test --fail-at-end"}, facts.Pick{Suite: "shop.CartTest", Name: "total"}
	checkParts(t, "maven", []partCase{
		{name: "each form", gate: whole, timed: true, stop: true, picks: append(absentPicks("shop.Gone"), cart,
			facts.Pick{File: "src/test/java/shop/Rates.java", Definition: "rate"}, facts.Pick{File: "src/test/java/shop/SlowTest.java"}),
			want: []string{"passed shop.CartTest: total", "passed shop.TaxTest: rate"}},
		{name: "behind make", gate: config.Gate{Run: "make test"}, picks: []facts.Pick{{Suite: "shop.BigCartTest"}},
			want: []string{"failed shop.BigCartTest: big"}},
		{name: "none applies", gate: whole, picks: absentPicks("shop/cart")},
		{name: "own filter", gate: config.Gate{Run: "mvn test -Dtest=TaxTest"}, picks: []facts.Pick{cart}, declined: true},
		{name: "list", gate: whole, list: true, declined: true},
	})
}
