package all_test

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

const (
	cartScript, taxScript, brokenScript = "test/cart.test.js", "test/tax.test.js", "test/broken.test.js"
	oddTitle                            = "cart > costs $(1.5) > [a|b]"
)

var absentScripts = append(manyAbsentPicks("test/%d.test.js"), facts.Pick{File: "other/outside.test.js"})

func TestPartsOfJestAndVitest(t *testing.T) {
	t.Parallel()
	needVariable(t, "FLOW_TEST_NODE_MODULES")
	const cart, tax = "shop " + cartScript, "shop " + taxScript
	taxTests := []string{"passed " + tax + ": has a rate", "passed " + tax + ": starts programs as usual"}
	for runner, flags := range map[string]string{"jest": "-i", "vitest": "run"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			direct := config.Gate{Run: "node_modules/.bin/" + runner + " " + flags}
			checkParts(t, runner, []partCase{
				{name: "a script, without its coverage", gate: config.Gate{Run: "npm test"}, timed: true,
					picks: append([]facts.Pick{{File: taxScript, Definition: "has a rate"}}, absentScripts...), want: taxTests},
				{name: "by name", gate: direct, picks: []facts.Pick{{File: "src/cart.js", Suite: cart, Name: oddTitle}},
					want: []string{"passed " + cart + ": " + oddTitle}},
				{name: "in order, to the first failure", gate: direct, stop: true,
					picks: []facts.Pick{{Suite: cart, Name: "cart > is wrong"}, {Suite: tax, Name: "has a rate"}},
					want:  []string{"failed " + cart + ": cart > is wrong"}},
				{name: "a suite that does not load", gate: direct, picks: []facts.Pick{{Suite: brokenScript}}, want: []string{"broken " + brokenScript}},
				{name: "absent and outside the gate", gate: direct, picks: absentScripts},
				{name: "make keeps its filters", gate: config.Gate{Run: "make test"}, picks: []facts.Pick{{Suite: cart, Name: oddTitle}, {File: taxScript}},
					want: []string{"passed " + cart + ": cart > is empty", "skipped " + cart + ": " + oddTitle, "skipped " + cart + ": cart > is wrong"}},
				{name: "listing", gate: direct, list: true,
					want: []string{"listed " + cart + ": ", "listed " + tax + ": ", "listed shop " + brokenScript + ": "}},
				{name: "options of its own", gate: config.Gate{Run: "make own-options"}, picks: []facts.Pick{{File: taxScript}}, want: taxTests},
				{name: "a shard", gate: config.Gate{Run: direct.Run + " --shard=1/2"}, declined: true},
				{name: "updates snapshots", gate: config.Gate{Run: direct.Run + " -u"}, declined: true},
				{name: "a cache of tasks", gate: config.Gate{Run: "turbo run test && npm test"}, declined: true},
			})
		})
	}
}

func TestPartsOfMocha(t *testing.T) {
	t.Parallel()
	needVariable(t, "FLOW_TEST_NODE_MODULES")
	direct := config.Gate{Run: "node_modules/.bin/mocha --fail-zero --ignore " + brokenScript}
	taxTests := []string{"passed : has a rate", "passed : starts programs as usual"}
	checkParts(t, "mocha", []partCase{
		{name: "a script", gate: config.Gate{Run: "npm test"}, timed: true, picks: []facts.Pick{{File: taxScript}, {File: "test/hooks.test.js"}},
			want: append([]string{"passed : hooks > are run"}, taxTests...)},
		{name: "by name", gate: direct, picks: []facts.Pick{{Name: oddTitle}, {File: "src/tax.js", Name: "has a rate"}},
			want: []string{"passed : " + oddTitle, "passed : has a rate"}},
		{name: "to the first failure", gate: direct, stop: true, picks: []facts.Pick{{File: cartScript, Name: "cart > is wrong"}, {Name: "hooks > are run"}},
			want: []string{"failed : cart > is wrong"}},
		{name: "absent and outside the gate", gate: direct, picks: absentScripts},
		{name: "make keeps its filters", gate: config.Gate{Run: "make test"}, picks: []facts.Pick{{File: cartScript}, {File: taxScript}},
			want: []string{"passed : cart > is empty"}},
		{name: "listing", gate: config.Gate{Run: direct.Run + " --parallel -g 'costs|wrong'"}, list: true,
			want: []string{"listed : " + oddTitle, "listed : cart > is wrong"}},
	})
}

func TestPartsOfNodeTest(t *testing.T) {
	t.Parallel()
	taxTests := []string{"passed : has a rate", "passed : starts programs as usual"}
	script, direct := config.Gate{Run: "npm test"}, config.Gate{Dir: "test", Run: "node --test"}
	checkParts(t, "nodetest", []partCase{
		{name: "a script", gate: script, timed: true, picks: []facts.Pick{{File: taxScript}}, want: taxTests},
		{name: "make", gate: config.Gate{Run: "make test"}, timed: true, picks: []facts.Pick{{File: taxScript, Name: "has a rate"}}, want: taxTests},
		{name: "absent and outside the gate", gate: script, picks: absentScripts},
		{name: "listing", gate: direct, list: true, want: []string{"listed : ", "listed : ", "listed : "}},
	})
}

func TestAPartOfVitest3(t *testing.T) {
	t.Parallel()
	needVariable(t, "FLOW_TEST_NODE_MODULES")
	checkParts(t, "vitest", []partCase{{name: "by name", gate: config.Gate{Run: `"$FLOW_TEST_NODE_MODULES"/../older/node_modules/.bin/vitest run`},
		picks: []facts.Pick{{Suite: "shop " + cartScript, Name: oddTitle}}, want: []string{"passed shop " + cartScript + ": " + oddTitle}}})
}
