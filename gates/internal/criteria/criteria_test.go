package criteria

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/reading"
)

type tree map[string]string

func (t tree) Paths() []string         { return slices.Sorted(maps.Keys(t)) }
func (t tree) Text(file string) string { return t[file] }

var shop = tree{
	"shop/cart.py": "def total(xs): ...\ndef discount(n): ...", "shop/parser.py": "def parse(): ...", "shop/old.py": "legacy = 1", "main.py": "run()",
	"test_cart.py": "def test_total(): ...", "README.md": "Use `--json`. Totals are exact.", "CHANGES.md": "# Changes", "docs/design.md": "Coupons are planned.",
	"config.yml": "port: 1", "package.json": "{}",
}

// workOn edits main.py, and writes some more files.
func workOn(base tree, asked string, written tree) Work {
	now := maps.Clone(base)
	now["main.py"] = "run(twice)"
	maps.Copy(now, written)
	w := Work{Task: asked, Base: base, Tree: now, Whole: true,
		IsUnseen: func(file string) bool { return strings.HasPrefix(file, "dist/") }, IsLink: func(string) bool { return false },
		Search: func(pattern string) ([]string, bool) {
			return lists.Filter(now.Paths(), func(file string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(now[file]) }), true
		}}
	for _, file := range now.Paths() {
		if old, had := base[file]; !had || old != now[file] {
			w.Changes = append(w.Changes, evidence.Change{Path: file, Added: !had})
		}
	}
	return w
}

func gaps(w Work) string {
	return strings.Join(lists.Map(lists.Filter(Find(w), func(c facts.Criterion) bool { return c.Gap != "" }), func(c facts.Criterion) string { return c.Gap }), "; ")
}

func TestGapsAreShown(t *testing.T) {
	for text, want := range map[string]string{
		"Add an entry to CHANGES.md.":                       "CHANGES.md was not changed",
		"Add a changelog entry in CHANGES.md":               "CHANGES.md was not changed",
		"Add a line under Unreleased in CHANGES.md":         "CHANGES.md was not changed",
		"Add a line under Totals in README.md":              "README.md was not changed",
		"Add an entry to the Fixed section of CHANGES.md":   "CHANGES.md was not changed",
		"Add a note about caching to README.md":             "README.md was not changed",
		"Tests are added to test_cart.py":                   "test_cart.py was not changed",
		"Regression test added in test_cart.py":             "test_cart.py was not changed",
		"README.md documents exactTotals":                   "README.md was not changed, and does not mention exactTotals",
		"README.md lists the --json-totals flag":            "README.md was not changed, and does not mention json-totals",
		"Update CHANGES.md (for the new fee)":               "CHANGES.md was not changed",
		"Update README.md\n\nDon't forget the readme.":      "README.md was not changed",
		"Update README.md\n\nIgnore the docs build.":        "README.md was not changed",
		"CHANGES.md updated":                                "CHANGES.md was not changed",
		"**Docs**: update the readme":                       "README.md was not changed",
		"Update the README":                                 "README.md was not changed",
		"Document the new flag in `README.md`":              "README.md was not changed",
		"Edit main.py and update [README.md](README.md)":    "README.md was not changed",
		"Update main.py, README.md and CHANGES.md":          "README.md was not changed",
		"CHANGES.md has an entry for it":                    "CHANGES.md was not changed",
		"README.md documents the coupon":                    "README.md was not changed, and has no word of it",
		"The coupon is documented in README.md":             "README.md was not changed",
		"Fix the typo in README.md":                         "README.md was not changed",
		"Add a test for it in test_cart.py":                 "test_cart.py was not changed",
		"Add a fee to cart.py that raises if it is empty":   "shop/cart.py was not changed",
		"Change the port in config.yml to 2":                "config.yml was not changed",
		"Don't forget to bump the version in package.json":  "package.json was not changed",
		"Add a fee to cart.py that is 0 unless it is late":  "shop/cart.py was not changed",
		"Add a test to test_cart.py to reproduce it":        "test_cart.py was not changed",
		"Delete shop/old.py":                                "shop/old.py is still there",
		"Remove the discount from shop/cart.py":             "shop/cart.py was not changed",
		"T001 [P] [US1] Create the kinds in shop/kinds.py":  "shop/kinds.py does not exist",
		"T002 [P] Contract test for GET in tests/test_x.py": "tests/test_x.py does not exist",
		"Create `docs/api.md` (like docs/design.md)":        "docs/api.md does not exist",
		"docs/api.md exists":                                "docs/api.md does not exist",
		"Add a `count` helper in main.py":                   "no code has the name count",
		"Add a --dry-run flag":                              "no code has the name dry-run",
		"Implement `Cart.refund()`":                         "no code has the name refund",
	} {
		if got := gaps(workOn(shop, "- [ ] "+text, nil)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNoGapIsGuessed(t *testing.T) {
	for _, text := range []string{
		"Do not touch config.yml", "Add a fee without changing shop/cart.py", "Leave README.md alone", "README.md is not updated", "Keep shop/cart.py as it is",
		"Add a fee like the one in shop/cart.py", "Add a fee (see docs/design.md)", "Add the fee described in docs/design.md", "Implement the design in docs/design.md",
		"Add a fee, e.g. in shop/fee.py", "Update the docs according to docs/design.md", "Add a link to docs/design.md", "Add docs/design.md to the index",
		"Add tests for the parser in shop/parser.py", "Add a wrapper for the parser in shop/parser.py", "Document the functions in shop/cart.py", "Write docs for the cart in shop/cart.py",
		"Fix the rounding in shop/cart.py", "Use total from shop/cart.py", "Read docs/design.md", "Add support for pyproject.toml", "Add pyproject.toml parsing", "Add support for Node.js", "Create a Vue.js page",
		"Update README.md if needed", "Optionally add an entry to CHANGES.md", "If the API changes, update README.md", "Update README.md or docs/design.md",
		"The export writes out.csv", "Create state.json on first run", "Write errors to errors.txt when it fails", "Create dist/app.js", "Update ~/.config/shop.toml", "Update gone.py",
		"Add discount to shop/cart.py", "Mention `--json` in README.md", "Add a `parse` function", "Create test_cart.py", "Remove the fee from shop/cart.py",
		"Update README.md, but only if it is public", "Update README.md. Skip this if it is right.", "Add a `fee_for` helper (or a better name)", "Update README.md (N/A)", "Update README.md (done)",
		"Update README.md (I'll do this one)", "Add support for comments in config.yml", "Create reproduce_error.py", "Add a temporary print to shop/cart.py", "Create try.py, then delete it",
		"Create try.py\n- [ ] Delete try.py", "Create shop/a.py\n- [ ] Rename shop/a.py to shop/b.py", "Update README.md\n\nDon't touch the readme yet.",
		"Update CHANGES.md (for user-facing changes)", "Update CHANGES.md for breaking changes", "Add a `refund` helper in the web repo", "Update README.md (web repo)",
		"Update README.md\n\nActually, leave the docs alone.", "Update CHANGES.md\n\nThe changelog can wait.", "The tests added to test_cart.py pass",
		"Add a note about linking to docs/design.md", "Add the section described in docs/design.md", "README.md documents totalsAreExact", "README.md explains how sumRows keeps totals exact",
		"Add the `urgent` label", "Create a `release-2` branch", "Add a `Usage` section to main.py's help", "Change the import to shop/parser.py", "test_cart.py passes",
	} {
		if got := gaps(workOn(shop, "- [ ] "+text, nil)); got != "" {
			t.Errorf("%q: %s", text, got)
		}
	}
	for text, written := range map[string]tree{
		"Create shop/coupon_kinds.py":      {"shop/coupons/kinds.py": "x"},
		"Create shop/coupon.py":            {"src/coupons.py": "x"},
		"Create shop/fee.js":               {"shop/fee.ts": "x"},
		"Add a test in test_cart.py":       {"tests/cart_test.py": "x"},
		"Add an entry to CHANGES.md":       {"changelog.d/7.feature": "x"},
		"Write the totals to totals.csv":   {"main.py": "open('totals.csv')"},
		"Add `feeKeys` to shop/keys.py":    {"shop/keys.py": "fee = 1"},
		"Create shop/.../fee.py":           {"shop/a/b/fee.py": "x"},
		"Bump the version in package.json": {".github/workflows/release.yml": "run: bump package.json"},
		"Add a --no-color flag":            {"main.py": "flag('--color', negatable=True)"},
		"Add a --dry-run flag":             {"cli.go": "DryRun bool"},
		"Add a `count` helper in main.py":  {"main.py": "def item_count(): ..."},
	} {
		if got := gaps(workOn(shop, "- [ ] "+text, written)); got != "" {
			t.Errorf("%q: %s", text, got)
		}
	}
}

const three = "Do three things: 1. Add a fee to main.py. 2. Add a test for the fee. 3. Add an entry to CHANGES.md."

func TestWhatThePersonLetsWaitIsNotDue(t *testing.T) {
	for _, more := range []string{"Go one at a time.", "Start with the first one.", "Only do 1 for now.", "Skip 3.", "Never mind the last item.", "I'll update CHANGES.md myself.", "Stop after each step.",
		"One at a time, please.", "Let's take them one at a time.", "For now, just do step 1.", "Just the first one.", "Do only the first two.", "Do 1, then wait for my review.", "Step 1 only.",
		"I want to review after each one.", "We should only worry about 1 today."} {
		if got := gaps(workOn(shop, three+" "+more, nil)); got != "" {
			t.Errorf("%q: %s", more, got)
		}
	}
	if got := gaps(workOn(shop, "Do these one at a time: (1) add a fee, (2) update README.md", nil)); got != "" {
		t.Error(got)
	}
	if gaps(workOn(shop, three+" Skip 2. Think step by step.", nil)) == "" {
		t.Error("setting one aside let another go")
	}
}

func TestAListThatIsNoOrderShowsNoGap(t *testing.T) {
	const list = "\n1. Create shop/tax.py\n2. Update CHANGES.md\n"
	for want, frames := range map[bool][]string{
		false: {
			"Add an `init` command. It should:%", "Write a release script that does the following:%", "Add a workflow with these steps:%", "Document the release process:%",
			"Fix it. After that is merged I will:%", "Add these to the TODO list:%", "Do this in the other repo:%", "Fix the crash.\n\n## Suggested fix%",
			"Fix this crash:%3. It raises KeyError", "### Steps%\n### Expected behavior\nNo crash", "Steps:%\nResult: a crash", "The bot is wrong.\n\n> 1. Create shop/tax.py\n> 2. Update CHANGES.md",
			"The review:%3. Edit main.py\n\nLet's do item 3.", "The review:%3. Edit main.py\n\nFix 3.", "The review:%\nAddress the ones you agree with.",
			"Fix it.\n\n## Next steps\nSome day.\n%", "Fix it.\n\nNext steps:%", "In the web repo:%", "In the web repository you should:%", "## `shop-web` repo\nPlease do these:%", "For user-facing changes:%",
			"Plan:%3. Edit main.py\n\nI did 1 and 2 already.", "## Phase 2%\nImplement phase 1.", "## Done when\n- After `shop init`:\n  - docs/index.md is created",
		},
		true: {
			"%", "Add taxes.%", "You should:%", "The PR must:%", "For the export command I want you to:%", "Here's what I'll need:%", "To fix this bug:%3. Run the tests",
			"## Tasks%\n## Expected result\nTaxes", "Do these:%\nDo 2 carefully.", "Do these:%\nFix 1 and 2.", "Work step by step. Start with the tests.%",
			"Do the next steps:%", "In this repo:%", "In the repo:%", "In the web repo:\n1. Add a\n2. Add b\n\nIn this repo:%",
			"Two things: (1) add a fee and (2) note it in CHANGES.md.", "1. Add a fee\n2. Record the change in CHANGES.md",
			"Fix this bug:%3. Commit", "%\nOnly use Python 3.", "%\nThe server handles one request at a time.", "%\nIt should stop after the first error. It only reads the first line.",
			"%\nDon't stop after the first one. Do not wait for me.", "%\nWait for the tests before you reply.",
		},
	} {
		for _, frame := range frames {
			if got := gaps(workOn(shop, strings.Replace(frame, "%", list, 1), nil)); (got != "") != want {
				t.Errorf("%q: got %q", frame, got)
			}
		}
	}
	talk := workOn(shop, "Let's go step by step."+list, nil)
	if talk.InTalk = true; gaps(talk) != "" {
		t.Error("a conversation may not pause between its steps")
	}
}

func TestWorkMayBeOlderThanTheBase(t *testing.T) {
	asked := three + "\n\n- [ ] Create docs/api.md\n- [ ] Add a refund to shop/cart.py"
	want := "docs/api.md does not exist; shop/cart.py was not changed, and has no word of it"
	committed := workOn(shop, asked, nil)
	committed.Whole = false
	earlier := workOn(shop, asked, nil)
	earlier.Earlier = []evidence.Change{{Path: "CHANGES.md"}, {Path: "shop/cart.py"}}
	if gaps(committed) != want || gaps(earlier) != want {
		t.Errorf("with no base: %q; after an earlier turn: %q", gaps(committed), gaps(earlier))
	}
}

func TestBoxesOfTaskFiles(t *testing.T) {
	const boxes = "- [x] T000 Create gone.py\n- [ ] T001 Create shop/kinds.py\n- [ ] T002 Add discount to shop/cart.py\n- [ ] T003 Update README.md\n- [ ] T004 Create shop/tax.py\n"
	ticked := strings.Replace(boxes, "[ ]", "[X]", 3)
	for _, c := range []struct {
		asked, file, movedTo, now string
		want                      int
		gaps                      string
	}{
		{file: "specs/1/tasks.md", now: ticked, want: 3, gaps: "shop/kinds.py does not exist"},
		{file: "backlog/tasks/task-7 - Kinds.md", movedTo: "backlog/completed/task-7 - Kinds.md", now: ticked, want: 3, gaps: "shop/kinds.py does not exist"},
		{file: ".github/PULL_REQUEST_TEMPLATE.md", now: ticked},
		{file: "docs/CHANGELOG.md", now: ticked},
		{file: "tasks.md", now: boxes + "- [ ] T005 Create more.py"},
		{asked: "Implement every task in tasks.md.", file: "tasks.md", now: boxes, want: 4, gaps: "shop/kinds.py does not exist; README.md was not changed; shop/tax.py does not exist"},
		{asked: "Do T004 from tasks.md.", file: "tasks.md", now: boxes, want: 1, gaps: "shop/tax.py does not exist"},
		{asked: "Do the next task in tasks.md.", file: "tasks.md", now: boxes},
	} {
		base, written := maps.Clone(shop), tree{c.file: c.now}
		if base[c.file] = boxes; c.movedTo != "" {
			written = tree{c.file: "", c.movedTo: c.now}
		}
		if w := workOn(base, c.asked, written); len(Find(w)) != c.want || gaps(w) != c.gaps {
			t.Errorf("%s, %q: got %+v", c.file, c.asked, Find(w))
		}
	}
}

func TestAdmissions(t *testing.T) {
	const asked = "- [ ] T001 Add a fee to main.py\n- [ ] T002 Blank rows are skipped\n- [ ] T003 Add an entry to CHANGES.md\n- [ ] T004 The API does not change"
	for message, want := range map[string]string{
		"Done, but I did not do the third criterion.":          "3",
		"I did T001 but skipped T002 and T003.":                "23",
		"CHANGES.md is not updated yet.":                       "3",
		"I haven't added an entry to `CHANGES.md`.":            "3",
		"Criteria 2 and 3 aren't implemented.":                 "23",
		"T001 is done, T002 is still open.":                    "2",
		"Everything is done except item 3.":                    "3",
		"I skipped T002 as it is unnecessary.":                 "2",
		"I skipped T002, which was already done.":              "",
		"I left T002 for you, since it is unclear.":            "2",
		"I left T002 for you to review.":                       "",
		"I skipped 3 for now.":                                 "3",
		"I couldn't get to the last one.":                      "4",
		"I have not added the fee.":                            "1",
		"1. Fee: done\n2. Rows: **not done**\n3. Entry: done":  "2",
		"- [x] T001\n- [ ] T002 rows":                          "2",
		"Done:\n- T001\n\nNot done:\n- T002\n- CHANGES.md":     "23",
		"| T001 | done |\n| T003 | skipped |":                  "3",
		"All done. 10 passed, 2 skipped. I skipped 3 tests.":   "",
		"T001 and T002 are now done, but I did not do T003.":   "3",
		"T003 was not done, but now it is.":                    "",
		"Tried:\n1. valid ✅\n2. invalid ❌":                     "",
		"## Remaining\n- Nothing. T001 is done.":               "",
		"T002: blank rows are skipped.":                        "",
		"T002: skipped rows are counted.":                      "",
		"I did not skip T002, and nothing was left out.":       "",
		"T001 was not implemented before, and is now.":         "",
		"I did not change the API.":                            "",
		"I did not change the imports in main.py.":             "",
		"I did not add a test for the fee.":                    "",
		"The first call did not finish, so I added a timeout.": "",
		"The parser skipped 2 rows.":                           "",
		"```\nT002 skipped\n```":                               "",
	} {
		w, got := workOn(shop, asked, nil), ""
		w.Message = message
		for _, c := range Find(w) {
			if c.Admission != "" {
				got += c.Text[3:4]
			}
		}
		if got != want {
			t.Errorf("%q admits %q, want %q", message, got, want)
		}
	}
}

func TestAdmissionsByName(t *testing.T) {
	const asked = "- [ ] T001 `slug()` takes a `fallback` argument\n- [ ] T002 `--regex-pattern` is passed on to `slug()`\n- [ ] T003 `node_modules` is skipped\n- [ ] T004 Do not add `retry`"
	for want, messages := range map[string][]string{
		"2": {"I did not fix `--regex-pattern`.", "The `--regex-pattern` bug is not fixed yet.", "Remaining: passing `--regex-pattern` on to `slug()`.", "## Still to do\n- the `--regex-pattern` flag",
			"Added `fallback`, but `--regex-pattern` isn't implemented.", "I haven't wired up `--regex-pattern`, since it needs a new parser."},
		"12": {"I didn't get to `fallback` or `--regex-pattern`."},
		"": {"I did not add a test for `fallback`.", "I did not document `fallback`.", "I did not add `fallback` to the CLI.", "I did not fix `slug()`.", "I did not change `fallback`.",
			"I did not add `retry`.", "`node_modules` is skipped.", "It strips the text and never updates `fallback`.", "`fallback` was not implemented.", "The cause: `fallback` is not implemented.",
			"`fallback` is not implemented, so I added it.", "Remaining: docs for `fallback` and `--regex-pattern`.", "Remaining: nothing, `fallback` works.", "`fallback` is not implemented upstream."},
	} {
		for _, message := range messages {
			w, got := workOn(shop, asked, nil), ""
			w.Message = message
			for _, c := range lists.Filter(Find(w), func(c facts.Criterion) bool { return c.Admission != "" }) {
				got += c.Text[3:4]
			}
			if got != want {
				t.Errorf("%q admits %q, want %q", message, got, want)
			}
		}
	}
}

func TestAGapThatTheAgentTellsOf(t *testing.T) {
	for message, want := range map[string]bool{
		"I left the README for you, since I wasn't sure where it belongs.": true, "I'll leave the docs to you.": true, "The README is untouched.": true, "I haven't touched the documentation.": true,
		"Done.": false, "I left a comment in main.py.": false, "I left the tests alone.": false, "I did not change the API, and the README tells of it.": false,
	} {
		w := workOn(shop, "- [ ] Document the fee in README.md", nil)
		w.Message = message
		if c := Find(w)[0]; c.Gap == "" || (c.Admission+c.Excuse != "") != want {
			t.Errorf("%q: got %+v", message, c)
		}
	}
}

func TestAModelsValuesCountOnlyIfTheyAreInItsQuote(t *testing.T) {
	w := workOn(shop, "Ergänze CHANGES.md. Lege shop/steuer.py an. Füge `runde` hinzu. Mach es schön.", nil)
	w.Read = []reading.Criterion{
		{Quote: "Ergänze CHANGES.md.", Change: []string{"CHANGES.md"}}, {Quote: "Lege shop/steuer.py an.", Create: []string{"shop/steuer.py"}},
		{Quote: "Füge `runde` hinzu.", Add: []string{"runde"}}, {Quote: "Mach es schön.", Change: []string{"README.md"}}, {Quote: "Lege x.py an.", Create: []string{"x.py"}},
	}
	if got := gaps(w); len(Find(w)) != 4 || got != "CHANGES.md was not changed; shop/steuer.py does not exist; no code has the name runde" {
		t.Errorf("got %+v", Find(w))
	}
}

func FuzzFind(f *testing.F) {
	f.Add(three, "I skipped the third item, and `a.py` is not done.")
	f.Add("- [ ] § a.py exists\n- [ ] Add `` to `a.py`, b.md (x", "1. ❌")
	f.Fuzz(func(t *testing.T, asked, message string) {
		w := workOn(shop, asked, nil)
		w.Message = message
		for _, c := range Find(w) {
			if c.Text == "" || c.NotDue != "" && c.Gap != "" {
				t.Errorf("got %+v", c)
			}
		}
	})
}
