package related

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

var goGate = config.Gate{Run: "go test ./..."}

func learn(t *testing.T, c *work.Case, gate config.Gate, report facts.Report, whole bool) {
	t.Helper()
	if err := Learn(t.Context(), c, gate, report, whole); err != nil {
		t.Fatal(err)
	}
}

// goReport takes words such as cart.TestFull. One that ends in ! failed.
func goReport(tests string) (report facts.Report) {
	for test := range strings.FieldsSeq(tests) {
		test, failed := strings.CutSuffix(test, "!")
		folder, name, _ := strings.Cut(test, ".")
		report.Tests = append(report.Tests, facts.Test{Suite: "example.com/shop/" + folder, Name: name, Status: facts.Passed})
		if failed {
			report.Tests[len(report.Tests)-1].Status = facts.Failed
		}
	}
	return report
}

const allOfShop = "tax.TestTax cart.TestFull cart.TestTotal cart.TestRound cart.TestGolden bill.TestPrint"

func TestASlowTestWaits(t *testing.T) {
	c := newProject(t, goShop).edit(t, "cart/cart.go", "n + 0", "n + 1")
	report := goReport(allOfShop + " cart.TestRound/a cart.TestRound/b")
	report.Tests[3].Parent, report.Tests[6].Took, report.Tests[7].Took = true, time.Minute, time.Minute
	learn(t, c, goGate, report, true)
	ranking := rank(t, c, goGate)
	expect(t, ranking, "TestTotal* TestPrint* | TestFull TestGolden | TestRound*")
	if takes := ranking.Candidates[4].Takes; takes != 2*time.Minute || ranking.Total != 8 {
		t.Errorf("it takes %v, of %d tests", takes, ranking.Total)
	}
}

func TestWhatAWholeRunLeftOutIsDropped(t *testing.T) {
	const every = "TestRound* | TestTotal* | TestPrint* | TestFull TestGolden"
	for name, c := range map[string]struct {
		change func(*facts.Report)
		whole  bool
		want   string
	}{
		"whole":              {func(*facts.Report) {}, true, "TestRound* TestTotal* TestFull"},
		"a part":             {func(*facts.Report) {}, false, every},
		"not all named":      {func(r *facts.Report) { r.Partial = true }, true, every},
		"cut short":          {func(r *facts.Report) { r.CutShort = true }, true, every},
		"ended at a failure": {func(r *facts.Report) { r.Tests[2].Status = facts.Failed }, true, every},
	} {
		t.Run(name, func(t *testing.T) {
			changed := newProject(t, goShop).edit(t, "cart/cart.go", "n + 0", "n + 1")
			report := goReport("cart.TestFull cart.TestTotal cart.TestRound")
			c.change(&report)
			learn(t, changed, goGate, report, c.whole)
			expect(t, rank(t, changed, goGate), c.want)
		})
	}
}

func TestAMissIsFirstNextTime(t *testing.T) {
	p := newProject(t, goShop)
	learn(t, p.edit(t, "bill/bill.go", "(1)", "(2)"), goGate, goReport(strings.Replace(allOfShop, "Tax", "Tax!", 1)), true)
	elsewhere := p.edit(t, "cart/cart_test.go", "Full(1)", "Full(2)")
	expect(t, rank(t, elsewhere, goGate), "TestFull* | TestTax | TestTotal TestRound TestGolden")
	learn(t, elsewhere, goGate, goReport(allOfShop), true)
	expect(t, rank(t, elsewhere, goGate), "TestFull* | TestTotal TestRound TestGolden")
	expect(t, rank(t, p.edit(t, "bill/bill.go", "(1)", "(3)"), goGate), "TestTax | TestPrint*")
}

func TestAnOldFailureGoesLast(t *testing.T) {
	red := goReport(strings.Replace(allOfShop, "Full", "Full!", 1))
	for name, runs := range map[string]func(*testing.T, project){
		"with no change": func(t *testing.T, p project) { learn(t, study(t, p.workspace), goGate, red, true) },
		"on two bases": func(t *testing.T, p project) {
			learn(t, p.edit(t, "README.md", "A", "The"), goGate, red, true)
			p.Commit()
			learn(t, p.edit(t, "README.md", "The", "Our"), goGate, red, true)
		},
		"on many trees": func(t *testing.T, p project) {
			for i := range longestStreak + 1 {
				learn(t, p.edit(t, "README.md", "A", fmt.Sprint(i)), goGate, red, true)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, goShop)
			runs(t, p)
			expect(t, rank(t, p.edit(t, "cart/cart.go", "n + 0", "n + 1"), goGate), "TestRound* TestTotal* TestPrint* TestGolden | TestFull")
		})
	}
}

func TestRunnersNamesFindTheirDefinitions(t *testing.T) {
	for _, c := range []struct {
		runner      string
		files       files
		suite, name string
		want        facts.Pick
	}{
		{"pytest", pythonShop, "tests/test_money.py", "TestA::test_show[1]", facts.Pick{File: "tests/test_money.py", Definition: "test_show"}},
		{"pytest", pythonShop, "tests/test_money.py", "TestA::test_inherited", facts.Pick{File: "tests/test_money.py"}},
		{"unittest", pythonShop, "tests.test_money.A", "test_show", facts.Pick{File: "tests/test_money.py", Definition: "test_show"}},
		{"jest", nodeShop, "core/test/money.test.ts", "money > adds", facts.Pick{File: "core/test/money.test.ts", Definition: "adds"}},
		{"mocha", nodeShop, "", "money > adds", facts.Pick{File: "core/test/money.test.ts", Definition: "adds"}},
		{"cargo test", rustShop, "api tests/api.rs", "bills", facts.Pick{File: "bill/tests/api.rs", Definition: "bills"}},
		{"cargo test", rustShop, "tax doc-tests", "src/lib.rs - add", facts.Pick{Suite: "tax doc-tests", Name: "src/lib.rs - add"}},
		{"mvn", javaShop, "tax.TaxTest", "taxes", facts.Pick{File: "tax/src/test/java/tax/TaxTest.java", Definition: "taxes"}},
		{"ctest", cmakeShop, "", "made.in.a.loop", facts.Pick{Name: "made.in.a.loop"}},
	} {
		t.Run(c.runner+" "+c.name, func(t *testing.T) {
			changed, gate := newProject(t, c.files).edit(t, "data.csv", "", "1\n"), config.Gate{Run: "./check"}
			ran := facts.Test{Suite: c.suite, Name: c.name, Status: facts.Passed, Took: time.Second}
			learn(t, changed, gate, facts.Report{Runners: []string{c.runner}, Tests: []facts.Test{ran}}, true)
			if got := rank(t, changed, gate).Candidates; len(got) != 1 || got[0] != (Candidate{Pick: c.want, Takes: time.Second}) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestNoSecretIsKept(t *testing.T) {
	const secret = "q8Zr2LmX9vTb4NcK7wYd"
	content := files{"test/leak.test.js": "test('signs in with " + secret + "', () => {})\n", "data.csv": "1\n"}
	for i := range few + 1 {
		content[fmt.Sprintf("test/%d.test.js", i)] = "test('plain title', () => {})\n"
	}
	c, gate := newProject(t, content).edit(t, "data.csv", "1", "2"), config.Gate{Run: "mocha", Env: map[string]string{"API_TOKEN": secret}}
	learn(t, c, gate, facts.Report{Tests: []facts.Test{{Name: "made with " + secret}, {Name: "made plainly"}}}, false)
	past, _, _ := histories.Get(t.Context(), c.Workspace.Store, historyKey(gate))
	kept, _ := json.Marshal(past)
	keys, _ := summaries.table.Keys(t.Context(), c.Workspace.Store)
	for _, key := range keys {
		row, _, _ := summaries.table.Get(t.Context(), c.Workspace.Store, key)
		kept = append(kept, row...)
	}
	text := string(kept)
	if strings.Contains(text, secret) || !strings.Contains(text, "plain title") || !strings.Contains(text, "made plainly") {
		t.Errorf("kept %q", text)
	}
}

func TestAFailureOfTheSetUpTeachesNothing(t *testing.T) {
	files, tests := maps.Clone(goShop), ""
	for i := range mostTelling + 1 {
		files["tax/tax_test.go"] += fmt.Sprintf("\nfunc TestMany%d(t *testing.T) {}\n", i)
		tests += fmt.Sprintf("tax.TestMany%d! ", i)
	}
	p := newProject(t, files)
	c := p.edit(t, "bill/bill.go", "(1)", "(2)")
	learn(t, c, goGate, goReport(tests+allOfShop), true)
	learn(t, c, goGate, goReport(strings.ReplaceAll(tests, "!", "")+allOfShop), true)
	expect(t, rank(t, p.edit(t, "bill/bill.go", "(1)", "(3)"), goGate), "TestPrint*")
}
