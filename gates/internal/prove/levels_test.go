package prove_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/testkit"
)

const fee = "def fee(n):\n    return n + 5\n\n\n"

// withTest gives a change to the Python sample: more code, and one new test.
func withTest(code, test string) testkit.Files {
	return testkit.Files{"shop.py": fee + code,
		"test_new.py": "import unittest\n\nimport shop\n\n\nclass New(unittest.TestCase):\n    def test_new(self):\n        " + test + "\n"}
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	idle := testkit.Files{"shop.py": fee + "def idle(n):\n    return n / 0\n"}
	boundary := withTest("def big(n):\n    return n > 100\n", "self.assertTrue(shop.big(200))")
	for _, c := range []struct {
		name, proof, task string
		change            testkit.Files
		verdict           evidence.Verdict
		code              string
		check             func(*evidence.Proof) bool
	}{
		{name: "reported", change: idle, verdict: evidence.Verified,
			check: func(p *evidence.Proof) bool { return p.Changed == 1 && p.Unrun[0].Function == "idle" && !p.AskUnrun }},
		{name: "off", proof: "coverage: off", change: idle, verdict: evidence.Verified, check: func(p *evidence.Proof) bool { return p == nil }},
		{name: "asked", proof: "coverage: ask", change: idle, verdict: evidence.Verified, check: func(p *evidence.Proof) bool { return p.AskUnrun }},
		{name: "not asked against the person", proof: "coverage: ask", task: "Add idle. Don't add tests.", change: idle, verdict: evidence.Verified,
			check: func(p *evidence.Proof) bool { return !p.AskUnrun }},
		{name: "required", proof: "coverage: require", change: idle, verdict: evidence.Rejected, code: finding.ChangeUntested},
		{name: "required and not measurable", proof: "coverage: require", change: testkit.Files{"report.sql": "select 1;\n"},
			verdict: evidence.Unverified, code: finding.ChangeUntested,
			check: func(p *evidence.Proof) bool { return len(p.Unrun) == 0 && p.Unmeasured[0].File == "report.sql" }},
		{name: "required of what cannot run", proof: "coverage: require, mutation: require", verdict: evidence.Verified,
			change: testkit.Files{"shop.py": "import os\n# A comment.\n" + fee, "data.json": "{}", "examples/use.py": "print(1)\n"},
			check:  func(p *evidence.Proof) bool { return p == nil }},
		{name: "a survivor", proof: "mutation: require", change: boundary, verdict: evidence.Rejected, code: finding.MutantSurvived,
			check: func(p *evidence.Proof) bool {
				return len(p.Survivors) == 1 && p.Survivors[0].Before == "n > 100" && p.Survivors[0].After == "n >= 100"
			}},
		{name: "caught by an old test", proof: "mutation: require", verdict: evidence.Verified,
			change: testkit.Files{"shop.py": "def fee(n):\n    more = n + 5\n    return more\n",
				"test_new.py": withTest("", "self.assertRaises(TypeError, shop.fee, None)")["test_new.py"]},
			check: func(p *evidence.Proof) bool { return p.Mutants == 2 }},
		{name: "a mutant that hangs", proof: "mutation: require", verdict: evidence.Verified,
			change: withTest("def down(n):\n    while n:\n        n -= 1\n    return n\n", "self.assertEqual(shop.down(3), 0)"),
			check:  func(p *evidence.Proof) bool { return p.Mutants == 4 }},
		{name: "a named function that can be emptied", proof: "mutation: report", task: "Add save, with a test.",
			change:  withTest("def save(n):\n    if n is None:\n        raise ValueError\n    rows = [n]\n", "self.assertIsNone(shop.save(1))"),
			verdict: evidence.Unverified, code: finding.VacuousTest},
		{name: "a test of what is printed", proof: "mutation: report", verdict: evidence.Verified,
			change: withTest("import logging\n\n\ndef tell(n):\n    logging.warning(n)\n    return n\n", "with self.assertLogs(): shop.tell(1)")},
		{name: "a test of what a text holds", proof: "mutation: report", verdict: evidence.Verified,
			change: withTest("def greet(name):\n    return f'Hello, {name}!'\n", "self.assertIn('Bob', shop.greet('Bob'))")},
		{name: "a test of what a text lacks", proof: "mutation: report", verdict: evidence.Verified,
			change: withTest("def hide(text):\n    return text.replace('key', '')\n", "self.assertNotIn('key', shop.hide('a key'))")},
		{name: "a mutant of the wrong type", proof: "mutation: report", verdict: evidence.Unverified, code: finding.VacuousTest,
			change: withTest("def cut(text, end):\n    return text[:2] + end\n", "self.assertIsInstance(shop.cut('abc', '.'), str)")},
		{name: "a guard that any call trips", proof: "mutation: report", verdict: evidence.Unverified, code: finding.VacuousTest,
			change: withTest("def double(n):\n    if not n:\n        raise ValueError\n    return n * 2\n", "self.assertIsInstance(shop.double(1), (int, float))")},
		{name: "a guard that is all there is", proof: "mutation: report", verdict: evidence.Verified,
			change: withTest("def check(n):\n    if not n:\n        raise ValueError\n", "self.assertIsNone(shop.check(1))")},
		{name: "a test of a range", proof: "mutation: report", verdict: evidence.Verified,
			change: withTest("def score(n):\n    return abs(n)\n", "self.assertLess(shop.score(1), 50)")},
		{name: "product among the tools", proof: "coverage: require", verdict: evidence.Rejected, code: finding.ChangeUntested,
			change: testkit.Files{"shop.py": "from tools import search\n" + fee, "tools/search.py": "def find():\n    return 1 / 0\n"}},
		{name: "a shell with a path of its own", proof: "coverage: require, mutation: off", verdict: evidence.Verified,
			change: withTest("def one():\n    return 1\n", `import os; self.assertFalse(os.system("PYTHONPATH=. python3 -c 'import shop; shop.one()'"))`)},
		{name: "a smoke test that was asked for", proof: "mutation: report", task: "Add triple, with a smoke test.", verdict: evidence.Verified,
			change: withTest("def triple(n):\n    return n * 3\n", "self.assertIsNotNone(shop.triple(1))")},
		{name: "a test that fails only when measured", proof: "mutation: off", verdict: evidence.Verified,
			change: withTest("def one():\n    return 1\n", "import os; self.assertNotIn('flow-probe', os.environ.get('PYTHONPATH', '')); shop.one()"),
			check:  func(p *evidence.Proof) bool { return p.Run == 1 }},
		{name: "a child with an environment of its own", proof: "mutation: off", verdict: evidence.Verified,
			change: withTest("def one():\n    return 1\n",
				"import subprocess, sys; self.assertFalse(subprocess.call([sys.executable, '-c', 'import shop; shop.one()'], env={}))"),
			check: func(p *evidence.Proof) bool { return p.Run == 1 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			result := judge(t, load(t, "python").repo(t, withGate(unittest, patient+c.proof), c.change), c.task)
			codes := strings.Join(lists.Map(result.Findings, func(f evidence.Finding) string { return f.Code }), " ")
			if result.Verdict != c.verdict || codes != c.code || c.check != nil && !c.check(result.Proof) {
				t.Errorf("%s: %+v\n%+v %q", result.Verdict, result.Findings, result.Proof, result.Notes)
			}
		})
	}
}

func TestAFlakyTestIsNotBlamedOnMeasuring(t *testing.T) {
	t.Parallel()
	toggle := "import os; n = os.path.getsize('runs') if os.path.exists('runs') else 0; open('runs', 'a').write('x'); self.assertTrue(n % 2)"
	change := withTest("def one():\n    return 1\n", toggle)
	change[".gitignore"] = "__pycache__\nruns\n"
	if result := judge(t, load(t, "python").repo(t, withGate(unittest, ""), change), ""); result.Verdict == evidence.Verified {
		t.Errorf("%+v", result)
	}
}

func TestAGatesOwnCoverageFile(t *testing.T) {
	t.Parallel()
	const lcov = `SF:/elsewhere/lib/shop.rb\nDA:1,1\nDA:2,0\n`
	for _, c := range []struct{ name, run, reason string }{
		{"written", "printf '" + lcov + "end_of_record\\n' > out/lcov.info", ""},
		{"stale", "true", "is stale"},
		{"missing", "rm out/lcov.info", "wrote no out/lcov.info"},
		{"cut short", "printf '" + lcov + "' > out/lcov.info", "cannot be read"},
		{"of other files", "printf 'SF:other/shop.rb\\nDA:2,0\\nend_of_record\\n' > out/lcov.info", "does not list it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			repo := testkit.NewRepo(t, testkit.Files{".gitignore": "out\n", "check.sh": c.run + "\n",
				"flow.yml": "gates: [{kind: check, run: sh check.sh, coverage: out/lcov.info}]\n"})
			repo.Write(testkit.Files{"lib/shop.rb": "def idle\n  1 / 0\nend\n", "out/lcov.info": "SF:lib/shop.rb\nDA:2,0\nend_of_record\n"})
			proof := judge(t, repo, "").Proof
			if c.reason == "" && (proof.Run != 1 || !slices.Equal(eachLine(proof.Unrun), []string{"lib/shop.rb:2"})) ||
				c.reason != "" && (proof.Changed > 0 || len(proof.Unmeasured) != 1 || !strings.Contains(proof.Unmeasured[0].Reason, c.reason)) {
				t.Errorf("%+v", proof)
			}
		})
	}
}

func TestAFileThatIsNotBuiltIsNotMeasured(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ gate, file, text string }{
		"go": {goTest, "other_plan9.go", "package shop\n\nfunc other() int {\n\treturn 1\n}\n"},
		"c":  {"cc" + strictC, "src/other.c", "int other(void) {\n  return 1;\n}\n"},
	} {
		result := judge(t, load(t, name).repo(t, withGate(c.gate, patient), testkit.Files{c.file: c.text}), "")
		if p := result.Proof; p.Changed > 0 || len(p.Unmeasured) != 1 || p.Unmeasured[0].Reason != "the gate does not build it" {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestTheProofIsReusedWithThePass(t *testing.T) {
	t.Parallel()
	s := load(t, "python")
	workspace := s.repo(t, withGate(unittest, patient+"mutation: report"), maps.Clone(s["new"])).Open()
	var mutants, started [2]int
	for i := range 2 {
		result, err := gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Listener: func(e evidence.Event) {
			if e.Type == evidence.EventGateStart {
				started[i]++
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		s.checkLines(t, result)
		mutants[i] = result.Proof.Mutants
	}
	if mutants[0] == 0 || mutants[1] != mutants[0] || started[1] > 0 {
		t.Errorf("mutants %v, runs %v", mutants, started)
	}
}

func TestMutantsOfCodeThatTheTestsDoNotImportSayNothing(t *testing.T) {
	t.Parallel()
	s, change := load(t, "python"), withTest("def total(a, b):\n    return a + b\n", "self.assertEqual(shop.total(2, 3), 5)")
	s[""]["src/shop.py"], change["src/shop.py"] = fee, change["shop.py"]
	delete(s[""], "shop.py")
	delete(change, "shop.py")
	installed := filepath.Join(t.TempDir(), "site-packages")
	repo := s.repo(t, fmt.Sprintf("gates: [{kind: test, run: %s, env: {PYTHONPATH: %s}}]\nproof: {mutation: report, %s}", unittest, installed, patient), change)
	repo.Sh(fmt.Sprintf("mkdir %s && cp src/shop.py %[1]s", installed))
	if result := judge(t, repo, ""); result.Verdict != evidence.Verified || result.Proof.Run != 1 || result.Proof.Mutants > 0 {
		t.Errorf("%s: %+v", result.Summary, result.Proof)
	}
}

func TestAReusedPassSaysNothingOfAFileThatHasSinceChanged(t *testing.T) {
	t.Parallel()
	settings := "gates: [{kind: test, run: " + unittest + ", paths: ['test_*']}]\nproof: {mutation: off}"
	repo := load(t, "python").repo(t, settings, testkit.Files{"shop.py": "def fee(n):\n    return 5 + n\n"})
	workspace := repo.Open()
	for _, run := range []int{1, 0} {
		result, err := gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD"})
		if err != nil || result.Proof.Run != run {
			t.Errorf("%+v, %v", result.Proof, err)
		}
		repo.Write(testkit.Files{"shop.py": "def idle(n):\n    return n / 0\n" + fee})
	}
}
