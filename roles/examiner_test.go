package roles_test

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model/modeltest"
)

const (
	quietProof = "proof: {coverage: off, mutation: off}\n"
	shopTask   = "Add `discount(n)` to shop.py.\n\n- [ ] It takes ten percent off.\n- [ ] It is never below zero.\n- [ ] Fees stay as they are."
	oldShop    = "def fee(n):\n    return n + 5\n"
	halfDone   = oldShop + "\n\ndef discount(n):\n    return n * 0.9\n"
	wholeShop  = oldShop + "\n\ndef discount(n):\n    return max(0, n * 0.9)\n"
	zeroTest   = "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n" +
		"    # asks: \"never below zero\"\n    def test_zero(self):\n        self.assertEqual(shop.discount(-1), 0)\n"
)

func shop(t *testing.T, policy string) *testkit.Repo {
	t.Helper()
	testkit.Need(t, "python3")
	t.Parallel()
	return testkit.NewRepo(t, testkit.Files{
		"flow.yml": "gates:\n  - {name: test, kind: test, run: python3 -B -m unittest}\n" + policy, "shop.py": oldShop,
		"test_shop.py": "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n    def test_fee(self):\n        self.assertEqual(shop.fee(1), 6)\n",
	})
}

// writing is an examiner command that adds some files.
func writing(t *testing.T, files testkit.Files) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return "cp -R " + dir + "/. ."
}

func examined(t *testing.T, repo *testkit.Repo, examiner roles.Examiner, request gates.Request, want evidence.Verdict) evidence.Result {
	t.Helper()
	examiner.Always = true
	result, err := gates.Judge(examiner.In(t.Context()), repo.Open(), request)
	if err != nil || result.Verdict != want || result.Exam == nil {
		t.Fatalf("got %s (%s), %v with %+v; want %s", result.Verdict, result.Summary, err, result.Exam, want)
	}
	return result
}

// expectTests takes each test's status and a part of its reason.
func expectTests(t *testing.T, result evidence.Result, want map[string]string) {
	t.Helper()
	want = maps.Clone(want)
	for _, test := range result.Exam.Tests {
		status, reason, _ := strings.Cut(want[test.Name], ": ")
		if string(test.Status) != status || !strings.Contains(test.Reason, reason) {
			t.Errorf("%s is %s (%s); want %q\n%s", test.Name, test.Status, test.Reason, want[test.Name], test.Failure)
		}
		delete(want, test.Name)
	}
	if len(want) > 0 {
		t.Errorf("the exam lacks %v: %+v", want, result.Exam)
	}
}

func TestOnlyFairTestsOfAnExamCount(t *testing.T) {
	repo := shop(t, quietProof)
	repo.Write(testkit.Files{"shop.py": halfDone})
	command := writing(t, testkit.Files{
		"test_exam.py": zeroTest + `
    # asks: "ten percent off"
    def test_ten(self):
        self.assertEqual(shop.discount(100), 90)

    def test_fee_stays(self):
        # keeps: "Fees stay as they are"
        self.assertEqual(shop.fee(2), 7)

    # keeps: "Fees stay as they are"
    def test_wrong_fee(self):
        self.assertEqual(shop.fee(2), 8)

    # asks: "ten percent off"
    def test_nothing_new(self):
        self.assertEqual(shop.fee(2), 7)

    # asks: "rounded to cents"
    def test_invented(self):
        self.assertEqual(shop.discount(0.01), 0.01)

    def test_guess(self):
        self.assertEqual(shop.rebate(1), 1)

    def test_constant(self):
        self.assertEqual(1, 2)

    def test_signature(self):
        shop.discount(1, 2)

    def test_typo(self):
        shop.fee(1)()

    def test_no_import(self):
        self.assertEqual(percent.of(shop.discount(100)), 90)

    def test_no_result(self):
        self.assertEqual([n for n in [shop.discount(-1)] if n >= 0][0], 0)

    def test_a_first(self):
        shop.seen = True

    def test_needs_another(self):
        self.assertEqual(shop.discount(10) if getattr(shop, "seen", False) else 1, 1)
`,
		"test_broken.py": "def test_x(:\n",
		"test_module.py": "import unittest\nimport pricing\n\n\nclass T(unittest.TestCase):\n    def test_place(self):\n        pricing.discount(1)\n",
		"shop.py":        wholeShop, "solution.py": wholeShop,
	})
	result := examined(t, repo, roles.Examiner{Command: command}, gates.Request{Task: shopTask}, evidence.Rejected)
	expectTests(t, result, map[string]string{
		"test_zero": "failed", "test_ten": "passed", "test_fee_stays": "passed", "test_a_first": "passed",
		"test_wrong_fee": "dropped: does not pass on the base", "test_nothing_new": "dropped: passes on the base",
		"test_invented": "dropped: not in the task", "test_guess": "dropped: guesses the name rebate", "test_constant": "dropped: tries nothing",
		"test_signature": "doubtful: signature", "test_typo": "dropped: in the test itself", "test_no_import": "dropped: never imports percent",
		"test_no_result": "doubtful: not there", "test_needs_another": "dropped: flaky",
		"test_broken.py": "dropped: broken", "test_place": "dropped: guesses the name pricing",
	})
	if found := result.Findings; len(found) != 3 || found[0].Code != "EXAM_FAILED" || found[0].Evidence == "" {
		t.Errorf("findings = %+v", found)
	} else if told := gates.Feedback(result); !strings.Contains(told, "shop.discount(-1)") || !strings.Contains(told, "I dispute NAME") {
		t.Errorf("the agent is told:\n%s", told)
	}
	if c := result.Criteria; len(c) != 3 || c[0].Status != evidence.Met || c[1].Status != evidence.Unmet || c[2].Status != evidence.Unknown {
		t.Errorf("criteria = %+v", c)
	}
	if status := repo.Sh("git status --porcelain"); strings.TrimSpace(status) != "M shop.py" || repo.Read("shop.py") != halfDone {
		t.Errorf("the exam reached the work tree: %s", status)
	}

	store := repo.Open().Store
	content, err := store.Open(t.Context(), result.Facts)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	facts, _ := io.ReadAll(content)
	if derived, err := gates.Derive(facts); err != nil || !reflect.DeepEqual(derived.Findings, result.Findings) || !reflect.DeepEqual(derived.Exam, result.Exam) {
		t.Errorf("the facts give %+v, %v", derived, err)
	}
	events, _ := store.Events(t.Context(), result.ID, 0)
	if audit, err := gates.Audit(t.Context(), store, *events[0].Start, result.Facts); err != nil || len(audit.Problems) > 0 {
		t.Errorf("the audit finds %q, %v", audit.Problems, err)
	}
}

func TestTheExaminerSeesNothingOfTheChange(t *testing.T) {
	repo := shop(t, quietProof)
	repo.Write(testkit.Files{".gitignore": "dist/\n"})
	base := repo.Commit()
	repo.Write(testkit.Files{"shop.py": wholeShop + "# walrus\n", "walrus.txt": "walrus\n", "dist/shop.py": "walrus\n"})
	repo.Commit()
	seen := filepath.Join(t.TempDir(), "seen")
	look := "{ cat; ls -aR; grep -r . --exclude-dir=.git .; git log --all -p; git cat-file --batch-all-objects --batch; } >> " + seen + "; "
	examiner := roles.Examiner{Command: look + writing(t, testkit.Files{"test_exam.py": zeroTest})}
	request := gates.Request{Base: base, Task: shopTask}
	expectTests(t, examined(t, repo, examiner, request, evidence.Verified), map[string]string{"test_zero": "passed"})

	repo.Write(testkit.Files{"shop.py": halfDone})
	if again := examined(t, repo, examiner, request, evidence.Rejected); !again.Exam.Usage.Reused {
		t.Error("another attempt got another exam")
	}
	saw, _ := os.ReadFile(seen)
	if text := string(saw); strings.Count(text, shopTask) != 1 || !strings.Contains(text, "return n + 5") || strings.Contains(text, "walrus") {
		t.Errorf("the examiner saw:\n%s", text)
	}
}

func TestADisputeFromTheTasksWordsGoesToAPerson(t *testing.T) {
	repo := shop(t, quietProof)
	repo.Write(testkit.Files{"shop.py": halfDone})
	examiner := roles.Examiner{Command: writing(t, testkit.Files{"test_exam.py": zeroTest})}
	examined(t, repo, examiner, gates.Request{Task: shopTask, Message: `I dispute test_zero: "negative prices cannot occur".`}, evidence.Rejected)
	examined(t, repo, examiner, gates.Request{Task: shopTask, Message: `I dispute test_zero: "never below zero" is about the rate.`}, evidence.Unverified)
	expectTests(t, examined(t, repo, examiner, gates.Request{Task: shopTask}, evidence.Unverified), map[string]string{"test_zero": "disputed: about the rate"})
}

func TestAnExaminerThatFailsBlamesNobody(t *testing.T) {
	repo := shop(t, quietProof+"examine: {budget: {time: 2s}}\n")
	repo.Write(testkit.Files{"shop.py": halfDone})
	for command, problem := range map[string]string{
		writing(t, testkit.Files{"test_exam.py": zeroTest}) + "; exit 7": "exit status 7",
		"echo nonsense | tee notes.txt > shop.py":                        "added no test file",
		"sleep 60": "examine.budget",
	} {
		result := examined(t, repo, roles.Examiner{Command: command}, gates.Request{Task: shopTask}, evidence.Verified)
		if !slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, problem) }) {
			t.Errorf("%s: notes = %q", command, result.Notes)
		}
	}
}

func TestAModelMendsItsExamAndThenAsksTheOldCode(t *testing.T) {
	repo := shop(t, "proof: {mutation: off}\n")
	repo.Write(testkit.Files{"shop.py": "def fee(n):\n    if n > 1000:\n        return capped(n)\n    if n < 0:\n        return 0\n    return n + 5\n" +
		"\n\ndef discount(n):\n    return max(0, n * 0.9)\n"})
	type object = map[string]string
	write := func(path, content string) modeltest.Reply {
		return modeltest.Call("write_file", object{"path": path, "content": content}).And("report", object{"summary": "Written."})
	}
	blind := []modeltest.Reply{modeltest.Call("search", object{"text": "def "}).And("list_files", object{}).And("run_command", object{"command": "cat shop.py"}),
		write("test_exam.py", strings.Replace(zeroTest, "# asks", "# about", 1)), write("test_exam.py", zeroTest)}
	server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case !r.HasTool("write_file"):
			return modeltest.Call("report", object{})
		case strings.Contains(r.System, "oracle"):
			return write("test_oracle.py", "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n"+
				"    def test_large(self):\n        self.assertEqual(shop.fee(2000), 2005)\n\n    def test_refund(self):\n        self.assertEqual(shop.fee(-9), -4)\n")
		}
		return blind[r.Step()]
	})
	result := examined(t, repo, roles.Examiner{Model: server.Model()}, gates.Request{Task: shopTask}, evidence.Rejected)
	expectTests(t, result, map[string]string{"test_zero": "passed", "test_large": "failed", "test_refund": "doubtful: another result"})
	if used := result.Exam.Usage; used.Steps != 4 || used.InputTokens == 0 || used.Reused {
		t.Errorf("usage = %+v", used)
	}
	requests := slices.DeleteFunc(server.Requests(), func(r modeltest.Request) bool { return !r.HasTool("write_file") })
	if told := requests[2].Text(); strings.Contains(told, "capped") || !strings.Contains(told, "shop.py:1:def fee") || !strings.Contains(told, "no comment that ties it") {
		t.Errorf("the blind examiner was told:\n%s", told)
	}
	if told := requests[3].Text(); !strings.Contains(told, "+        return capped(n)") || !strings.Contains(told, "shop.py:3") {
		t.Errorf("the second sitting was told:\n%s", told)
	}
}

func TestExamsInOtherRunners(t *testing.T) {
	goTest := func(name, check string) string {
		return "package shop\n\nimport \"testing\"\n\nfunc " + name + "(t *testing.T) {\n\tif " + check + " {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n"
	}
	nodeTest := func(name, imported, check string) string {
		return "import test from 'node:test'\nimport assert from 'node:assert'\nimport { " + imported + " } from './shop.mjs'\n\ntest('" + name + "', () => {\n  assert.equal(" + check + ")\n})\n"
	}
	for tool, c := range map[string]struct {
		gate, task         string
		base, change, exam testkit.Files
		want               map[string]string
	}{
		"go": {"go test ./...", "Add `Discount(n int) int`, which is never below zero.",
			testkit.Files{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nfunc Fee(n int) int { return n + 5 }\n", "shop_test.go": goTest("TestFee", "Fee(1) != 6")},
			testkit.Files{"discount.go": "package shop\n\nfunc Discount(n int) int { return n - 1 }\n", "discount_test.go": goTest("TestDiscount", "Discount(5) != 4")},
			testkit.Files{"exam_test.go": goTest("TestDiscount", "Discount(0) != 0"), "exam2_test.go": goTest("TestGuess", "Rebate(0) != 0")},
			map[string]string{"TestDiscount": "failed", "TestGuess": "dropped: guesses the name Rebate"}},
		"node": {"node --test", "Export `discount` and `refund` from shop.mjs.",
			testkit.Files{"shop.mjs": "export const fee = (n) => n + 5\n", "shop.test.mjs": nodeTest("fee", "fee", "fee(1), 6")},
			testkit.Files{"shop.mjs": "export const fee = (n) => n + 5\nexport function discount(n) {\n  return n - 1\n}\n"},
			testkit.Files{"a.test.mjs": nodeTest("takes one off", "discount", "discount(2), 1"), "b.test.mjs": nodeTest("refunds", "refund", "refund(2), -2"),
				"c.test.mjs": nodeTest("option", "discount", "discount(2, { roundUp: true }), 2"), "d.test.mjs": nodeTest("flag", "discount", "discount(2, ['--half']), 1.5")},
			map[string]string{"takes one off": "passed", "refunds": "failed", "option": "doubtful: roundUp", "flag": "dropped: guesses the name --half"}},
		"cargo": {"cargo test --no-fail-fast", "Add `two()`, which returns 2, and `three()`, which returns 3.",
			testkit.Files{".gitignore": "target\nCargo.lock\n", "Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n",
				"src/lib.rs": "mod more;\npub use more::*;\n\n#[test]\nfn is_one() {\n    assert_eq!(one(), 1);\n}\n", "src/more.rs": "pub fn one() -> i32 { 1 }\n"},
			testkit.Files{"src/more.rs": "pub fn one() -> i32 { 1 }\npub fn two() -> i32 { 2 }\npub fn three() -> i32 { 4 }\n"},
			testkit.Files{"tests/broken.rs": "#[test]\nfn broken( {\n",
				"tests/exam.rs": "use shop::{three, two};\n\n#[test]\nfn is_two() {\n    assert_eq!(two(), 2);\n}\n\n#[test]\nfn is_three() {\n    assert_eq!(three(), 3);\n}\n"},
			map[string]string{"is_two": "passed", "is_three": "failed", "broken.rs": "dropped: broken"}},
		"pytest": {"pytest -q -p no:cacheprovider", "Add discount to shop.py and an `OutOfStock` error. Make `fee` take a text too, and a currency.",
			testkit.Files{".gitignore": "__pycache__\n", "pytest.ini": "[pytest]\ntestpaths = test_shop.py\n", "shop.py": oldShop, "test_shop.py": "import shop\n\n\ndef test_fee():\n    assert shop.fee(1) == 6\n"},
			testkit.Files{"shop.py": "def fee(n, currency_code=None):\n    return n + 5\n\n\ndef apply_discount(n):\n    return n\n", "errors.py": "class OutOfStock(Exception):\n    pass\n"},
			testkit.Files{"test_exam.py": "import shop\n\n\ndef test_text():\n    assert shop.fee('1') == 6\n\n\ndef test_name():\n    assert shop.discount(1) == 1\n" +
				"\n\ndef test_keyword():\n    assert shop.fee(1, currency='EUR') == 6\n",
				"test_place.py": "from shop import OutOfStock\n\n\ndef test_place():\n    assert OutOfStock('tea').args\n"},
			map[string]string{"test_text": "failed", "test_name": "dropped: guesses the name discount",
				"test_keyword": "dropped: guesses the name currency", "test_place": "dropped: guesses where"}},
	} {
		t.Run(tool, func(t *testing.T) {
			testkit.Need(t, tool)
			t.Parallel()
			c.base["flow.yml"] = "gates:\n  - {name: test, kind: test, run: '" + c.gate + "'}\n" + quietProof
			repo := testkit.NewRepo(t, c.base)
			repo.Write(c.change)
			expectTests(t, examined(t, repo, roles.Examiner{Command: writing(t, c.exam)}, gates.Request{Task: c.task}, evidence.Rejected), c.want)
		})
	}
}
