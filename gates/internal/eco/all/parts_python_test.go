package all_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

func needVariable(t *testing.T, name string) {
	t.Helper()
	if os.Getenv(name) == "" {
		testkit.Missing(t, name+", which .ci/install/runners.sh sets")
	}
}

// manyAbsentPicks are more than a command line could hold.
func manyAbsentPicks(pattern string) (picks []facts.Pick) {
	for i := range 10_000 {
		picks = append(picks, facts.Pick{File: fmt.Sprintf(pattern, i)})
	}
	return append(picks, facts.Pick{Suite: "example.com/shop", Name: "TestCart"}, facts.Pick{File: "cart_test.go"})
}

func TestPartsOfPytest(t *testing.T) {
	t.Parallel()
	needVariable(t, "FLOW_TEST_PYTEST_PLUGINS")
	const cart, tax, nested = "tests/test_cart.py", "tests/test_tax.py", "tests/test_nested.py"
	direct := config.Gate{Run: ".venv/bin/pytest"}
	rate := facts.Pick{File: tax, Definition: "test_rate"}
	checkParts(t, "pytest", []partCase{
		{name: "each form of pick", gate: direct, timed: true,
			picks: []facts.Pick{{File: tax}, {File: cart, Definition: "test_empty"}, {File: "helper.py", Suite: cart, Name: "test_rows[$(x) 'y']"}},
			want: []string{"passed " + tax + ": test_rate", "passed " + tax + ": test_zero", "passed " + cart + ": test_empty",
				"passed " + cart + ": TestTotal::test_empty", "passed " + cart + ": test_rows[$(x) 'y']"}},
		{name: "in order, to the first failure", gate: direct, stop: true,
			picks: []facts.Pick{rate, {Suite: cart, Name: "TestTotal::test_wrong"}, {File: cart}},
			want:  []string{"passed " + tax + ": test_rate", "failed " + cart + ": TestTotal::test_wrong"}},
		{name: "a suite that does not load", gate: direct, picks: []facts.Pick{{Suite: "tests/test_broken.py"}},
			want: []string{"broken tests/test_broken.py"}},
		{name: "absent and outside the gate", gate: direct, picks: append(manyAbsentPicks("tests/test_%d.py"), facts.Pick{File: "other/test_other.py"})},
		{name: "make keeps its filters", gate: config.Gate{Run: "make test"},
			picks: []facts.Pick{rate, {File: cart, Definition: "test_slow"}, {File: cart, Definition: "test_rows"}},
			want:  []string{"passed " + cart + ": test_rows[a b]", "passed " + cart + ": test_rows[$(x) 'y']", "passed " + cart + ": test_rows[[z]]"}},
		{name: "named files, from a folder", gate: config.Gate{Dir: "tests", Run: "../.venv/bin/pytest test_broken.py::test_x test_tax.py::test_zero"},
			picks: []facts.Pick{{Suite: tax}}, want: []string{"passed " + tax + ": test_zero"}},
		{name: "coverage in a script", gate: config.Gate{Run: "sh check.sh"}, picks: []facts.Pick{rate}, want: []string{"passed " + tax + ": test_rate"}},
		{name: "no threshold and no workers", gate: config.Gate{Run: ".venv/bin/pytest -n2 --cov=tests --cov-fail-under=100 && test ! -e .coverage"},
			picks: []facts.Pick{rate, {File: nested, Definition: "test_starts_pytest"}},
			want:  []string{"passed " + tax + ": test_rate", "passed " + nested + ": test_starts_pytest"}},
		{name: "workers for many picks", gate: config.Gate{Run: ".venv/bin/pytest -n1"}, picks: append(manyAbsentPicks("tests/test_%d.py"), facts.Pick{File: nested}),
			want: []string{"passed " + nested + ": test_starts_pytest", "passed " + nested + ": test_worker"}},
		{name: "listing", gate: config.Gate{Run: ".venv/bin/pytest -n2 -q -k 'wrong or zero'"}, list: true,
			want: []string{"listed " + cart + ": TestTotal::test_wrong", "listed " + tax + ": test_zero", "broken tests/test_broken.py"}},
		{name: "listing from a folder", gate: config.Gate{Dir: "tests", Run: "../.venv/bin/pytest test_tax.py"}, list: true,
			want: []string{"listed " + tax + ": test_rate", "listed " + tax + ": test_zero"}},
		{name: "a path of its own", gate: config.Gate{Run: "PYTHONPATH=lib python3 -m pytest"}, picks: []facts.Pick{rate},
			want: []string{"passed " + tax + ": test_rate"}},
		{name: "and a runner that is not on the PATH", gate: config.Gate{Run: "make own-path"}, declined: true},
		{name: "isolated", gate: config.Gate{Run: ".venv/bin/python -I -m pytest"}, declined: true},
		{name: "updates snapshots", gate: config.Gate{Run: ".venv/bin/pytest --snapshot-update"}, declined: true},
		{name: "leaves a stamp", gate: config.Gate{Run: "make tested"}, declined: true},
		{name: "tox", gate: config.Gate{Run: "tox"}, declined: true},
	})
}

func TestPartsOfUnittest(t *testing.T) {
	t.Parallel()
	const cart, total = "tests/test_cart.py", "tests.test_cart.Total"
	direct := config.Gate{Run: "python3 -m unittest"}
	checkParts(t, "unittest", []partCase{
		{name: "each form of pick", gate: direct, timed: true,
			picks: []facts.Pick{{File: "tests/test_nested.py"}, {File: cart, Definition: "test_size"}, {Suite: total, Name: "test_shared"}},
			want: []string{"passed tests.test_nested.Nested: test_starts_unittest", "passed tests.test_cart.Empty: test_size",
				"passed " + total + ": test_size", "passed " + total + ": test_shared"}},
		{name: "in order, to the first failure", gate: direct, stop: true, picks: []facts.Pick{{Suite: total, Name: "test_wrong"}, {File: cart}},
			want: []string{"failed " + total + ": test_wrong"}},
		{name: "inherited", gate: config.Gate{Run: "python3 -m unittest discover -p 'test_c*.py'"},
			picks: []facts.Pick{{File: "tests/shared.py", Definition: "test_shared"}}, want: []string{"passed " + total + ": test_shared"}},
		{name: "a module that does not load", gate: direct, picks: []facts.Pick{{File: "tests/test_broken.py"}}, want: []string{"broken "}},
		{name: "absent and outside the gate", gate: direct, picks: append(manyAbsentPicks("tests/test_%d.py"), facts.Pick{File: "other/test_other.py"})},
		{name: "make keeps its filter", gate: config.Gate{Run: "make test"}, picks: []facts.Pick{{File: cart, Definition: "test_size"}},
			want: []string{"passed " + total + ": test_size"}},
		{name: "named modules", gate: config.Gate{Run: "python3 -m unittest tests.test_broken tests.test_cart.Empty"},
			picks: []facts.Pick{{File: cart}}, want: []string{"passed tests.test_cart.Empty: test_size"}},
		{name: "listing", gate: config.Gate{Run: "make test"}, list: true,
			want: []string{"listed " + total + ": test_shared", "listed " + total + ": test_size", "listed " + total + ": test_wrong", "broken "}},
	})
}
