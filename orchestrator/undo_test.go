package orchestrator_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
)

const (
	commit = "git add -A; git -c user.name=T -c user.email=t@example.com commit -qm c; "
	// private gives the person two ignored files. No test's agent writes that word.
	private   = "printf '.env\\ndata/\\n' > .gitignore; " + commit + "mkdir -p data/empty; echo PRIVATE > .env; echo PRIVATE > data/db; "
	submodule = "(git init -q ../deep; cd ../deep; echo d > d; " + commit +
		"git init -q ../lib; cd ../lib; echo x > x; echo .env > .gitignore; " +
		"git -c protocol.file.allow=always submodule add -q ../deep deep; " + commit + "); " +
		"git -c protocol.file.allow=always submodule add -q ../lib lib; " + commit +
		"git -c protocol.file.allow=always submodule update -q --init --recursive; echo mine > lib/mine; "
	notebook = "git config filter.nb.clean 'grep -v ^OUT'; git config filter.nb.smudge cat; echo '*.nb filter=nb' > .gitattributes; " +
		"printf 'code\\nOUT results\\n' > n.nb; " + commit
	// lfs stores a file as git-lfs does.
	lfs = `cat > .git/clean <<'END'
cat > .git/in; id=$(sha256sum < .git/in | cut -c1-64); dir=.git/lfs/objects/$(echo $id | cut -c1-2)/$(echo $id | cut -c3-4)
mkdir -p $dir; printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' $id $(wc -c < .git/in); mv .git/in $dir/$id
END
git config filter.lfs.clean 'sh .git/clean'; echo '*.bin filter=lfs' > .gitattributes; seq 1000 > a.bin; ` + commit
)

// undoFixture has a gate that passes, and the person's files as a script makes them.
func undoFixture(t *testing.T, script string) *fixture {
	f := setUp(t, testkit.Files{"answer.txt": "42\n", "a": "1\n2\n3\n4\n5\n6\n7\n8\n9\n", "src/b": "b\n"}, nil)
	f.options.Team.Model, f.options.MaxIterations = nil, 1
	f.Sh(script)
	return f
}

func (f *fixture) runAgent(script string) orchestrator.Outcome {
	f.t.Helper()
	f.options.Team.AgentCommand = "set -e; " + script + "\necho Done."
	outcome := f.run(trivial)
	lacks(f.t, fmt.Sprint(outcome.Findings, outcome.Notes), "AGENT_FAILED")
	return outcome
}

// files describes each path by its mode and its content. Of an inner repository's own folder it has only the name.
func (f *fixture) files() map[string]string {
	files := map[string]string{}
	err := filepath.Walk(f.Dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path)
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if files[path[len(f.Dir):]] = fmt.Sprintf("%s %q", info.Mode(), target+string(content)); info.Name() == ".git" && info.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return files
}

func (f *fixture) expectFiles(when string, want map[string]string) {
	f.t.Helper()
	got := f.files()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if got[path] != want[path] {
			f.t.Errorf("%s, %q is %.80s; want %.80s", when, path, got[path], want[path])
		}
	}
}

// undo returns what was not taken back.
func (f *fixture) undo(id evidence.RunID) string {
	f.t.Helper()
	reversal, err := orchestrator.TakeBack(f.t.Context(), f.workspace, id)
	if err != nil {
		f.t.Fatal(err)
	}
	return strings.Join(lists.Map(reversal.Left, func(l orchestrator.Leftover) string { return l.Kind + " " + l.Name }), ", ")
}

func (f *fixture) redo(id evidence.RunID) {
	f.t.Helper()
	if _, err := orchestrator.Redo(f.t.Context(), f.workspace, id); err != nil {
		f.t.Fatal(err)
	}
}

// expectNothingPrivate reads all of flow's own git objects.
func (f *fixture) expectNothingPrivate() {
	f.t.Helper()
	objects := f.Sh("GIT_OBJECT_DIRECTORY=" + plain.Quote(f.workspace.Home) + "/objects git cat-file --batch-all-objects --batch")
	if objects == "" || strings.Contains(objects, "PRIVATE") {
		f.t.Errorf("the store has an ignored file, or nothing:\n%q", objects)
	}
}

// roundTrip holds that undo gives back all that was there, but for what the script stays does, and redo all that the run left.
func (f *fixture) roundTrip(agent, stays string) (left string) {
	f.t.Helper()
	before := f.files()
	id := f.runAgent(agent).ID
	after := f.files()
	left = f.undo(id)
	undone := f.files()
	if stays == "" {
		f.expectFiles("after the undo", before)
	}
	f.redo(id)
	f.expectFiles("after the redo", after)
	f.undo(id)
	f.expectFiles("after another undo", undone)
	if stays != "" {
		f.Sh(stays)
		f.expectFiles("but for what stays", before)
	}
	return left
}

func TestUndoGivesBackAllThatWasThere(t *testing.T) {
	t.Parallel()
	// cleanUp takes back by hand what undo only names.
	for name, c := range map[string]struct{ before, agent, left, cleanUp string }{
		"rules rewritten": {before: private, agent: "echo x > .gitignore; echo new > data/new"},
		"inner rules":     {before: "echo key > src/.gitignore; echo PRIVATE > src/key", agent: "rm src/.gitignore"},
		"info/exclude": {before: "echo key > .git/info/exclude; echo PRIVATE > key",
			agent: ": > .git/info/exclude; echo > new"},
		"added by force":     {before: private, agent: "git add -f .env; echo > new", left: "staged .env"},
		"committed by force": {before: private, agent: "git add -f data; echo > new; " + commit, left: "commits ."},
		"ignored and moved": {before: private + "chmod 700 data",
			agent: "mv data store; mv .env src/env; echo > store/new; git add store",
			left:  "staged store/db, staged store/new"},
		"moved with a folder": {before: private + "echo PRIVATE > src/.env", agent: "mv src lib; echo > src"},
		"moved, with a link": {before: private + "ln -s .env data/link; ln .env data/hard",
			agent: "mv data/link data/hard src; echo > new"},
		"swapped":              {before: "echo 1 > p; echo 2 > q; touch -r p q", agent: "mv p t; mv q p; mv t q"},
		"moved behind a link":  {before: private, agent: "mv data store; ln -s store data"},
		"moved, then replaced": {private, "mv .env old; echo new > .env; echo > new", "ignored_moved old (was .env)", "mv old .env"},
		"packages moved": {before: "echo node_modules > .gitignore; mkdir -p node_modules/x; echo PRIVATE > node_modules/x/y",
			agent: "mv node_modules src/m"},
		"packages shown": {"echo node_modules > .gitignore; mkdir -p node_modules/x; echo PRIVATE > node_modules/x/y",
			"rm .gitignore; echo > node_modules/x/z",
			"maybe_yours node_modules/x/z", "rm node_modules/x/z"},
		"shown and edited": {private, "rm .gitignore; (cat .env; echo more) > t; mv t .env", "ignored_changed .env", "echo PRIVATE > .env"},
		"moved and edited": {private, "mv data d; (cat d/db; echo more) > t; mv t d/db; echo > new",
			"ignored_changed data/db", "echo PRIVATE > data/db"},
		"ignored, deleted": {private, "rm -r data; echo > new", "ignored_deleted data", "mkdir -p data/empty; echo PRIVATE > data/db"},
		"ignored, new":     {private, "mkdir src/data; echo > src/data/x; echo > new", "ignored_new src/data", "rm -r src/data"},
		"made ignored": {before: "echo mine > notes; echo mine > more",
			agent: "printf 'notes\\nmore\\n' > .gitignore; echo x >> more"},
		"modes": {before: "echo s > own; chmod 600 own a; chmod 750 src",
			agent: "echo x >> own; chmod 644 a; rm -r src; chmod 640 check.sh"},
		"read-only folder": {before: "chmod 555 src", agent: "chmod 755 src; echo > src/new; chmod 555 src"},
		"line ends": {before: "git config core.autocrlf input; printf 'a\\r\\n' > all; printf 'a\\r\\nb\\n' > mixed; " +
			"printf 'a\\r\\n' > same; " + commit,
			agent: "echo x >> all; rm mixed; echo a > same"},
		"eol attribute": {before: "echo '* text eol=crlf' > .gitattributes; " + commit, agent: "echo x >> a; rm src/b"},
		"clean filter":  {before: notebook, agent: "echo code2 > n.nb"},
		"filter of one size": {before: "git config filter.r.clean 'tr a-z b-za'; echo 'b filter=r' > .gitattributes; touch src/b; " + commit,
			agent: "rm src/b"},
		"LFS": {before: lfs, agent: "echo other > a.bin; rm .gitattributes"},
		"links": {before: "ln -s a one; ln -s nowhere two",
			agent: "ln -sf src/b one; rm two; echo > two; rm a; ln -s one a"},
		"folder to link": {before: "mkdir other; echo other > other/b", agent: "rm -r src; ln -s other src"},
		"empty folders":  {before: "mkdir -p kept gone/too", agent: "echo > kept/new; rm -r gone; mkdir -p made/empty"},
		"swaps":          {agent: "rm -r a src; mkdir a; echo > a/x; echo > src"},
		"odd names": {before: private + `for n in ' x' '-r' '"q\' ':(top)*' "$(printf 'a\nb')" "$(printf 'é\r')"; 
do echo 1 > "./$n"; echo PRIVATE > "data/$n"; done`,
			agent: `mv data ./-d; rm ./-r; for n in ./*; do test ! -f "$n" || echo '#' >> "$n"; done`},
		"submodules": {before: submodule + "echo PRIVATE > lib/.env",
			agent: "echo y >> lib/x; rm lib/mine lib/.gitignore; echo > lib/deep/new; rm lib/deep/d"},
		"commit in a submodule": {before: submodule, agent: "cd lib/deep; echo e > d; " + commit, left: "commits lib/deep"},
		"submodule deleted":     {before: submodule, agent: "rm -rf lib"},
		"new repository":        {agent: "git init -q made; cd made; echo > f; " + commit + "git init -q ../empty"},
		"repository around":     {before: "mkdir own; echo > own/f", agent: "git init -q own; git init -q src"},
		"repository moved": {before: "git init -q own; cd own; echo f > f; " + commit,
			agent: "mv own other; echo g > other/f"},
		"ignored repository": {before: private + "git init -q data/r; cd data/r; echo PRIVATE > f; " + commit,
			agent: "rm .gitignore"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "LFS" {
				testkit.Need(t, "sha256sum")
			}
			f := undoFixture(t, c.before)
			t.Cleanup(func() { f.Sh("chmod -R u+w .") })
			if left := f.roundTrip(c.agent, c.cleanUp); left != c.left {
				t.Errorf("not taken back: %q, want %q", left, c.left)
			}
			f.expectNothingPrivate()
		})
	}
}

func TestUndoAndRedoOfRandomEdits(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			name := func() string {
				return plain.Quote(pick("", "", "src/", "x/", "x/y/", "z w/") + pick("a", "b", "x", "y", "n.nb", "c.bat", "é\n", "\xff"))
			}
			// An edit that does not fit the files fails, and is skipped.
			edits := func(count int, more ...string) (script string) {
				for range count {
					write := fmt.Sprintf(`mkdir -p "$(dirname "$p")"; test ! -L "$p"; printf '%d%s' >> "$p"`,
						random.IntN(99), pick(`\n`, `\r\n`, `\nOUT\n`, `\0`))
					edit := pick(append(more, write, write, write, `rm -r "$p"`, `rm -r "$p"; mkdir "$p"`,
						`rm -rf "$p"; `+write, `mkdir -p "$p"`, `ln -s nowhere "$p"`, `mv "$p" "$q"`,
						`chmod `+pick("700", "750", "775")+` "$p"`, `test -f "$p"; chmod 600 "$p"`)...)
					script += fmt.Sprintf("(set -e; p=%s; q=%s; %s) 2>/dev/null & wait\n", name(), name(), edit)
				}
				return script
			}
			f := undoFixture(t, notebook+"git config core.autocrlf "+pick("true", "input", "false")+"\n"+edits(20)+private+edits(10))
			agent := edits(25, `test ! -e "$p"; mv data "$p.d"`, `mv .env "$p.e"`, `: > .gitignore`, `git add -f .env data`, `git add -A`)
			// Ignored files are moved to where no later edit can delete them, which undo would only name.
			f.roundTrip(strings.NewReplacer(`"$p.d"`, pick("store", "'a b'"), `"$p.e"`, pick("env", "data/env")).Replace(agent), "")
			f.expectNothingPrivate()
		})
	}
}

func TestUndoLeavesWhatMayBeTheLastCopyOfAnIgnoredFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent, left string
		withheld    bool
	}{
		"backed up":         {"cp .env old; echo new > .env", "maybe_copy old, ignored_changed .env", true},
		"moved and edited":  {"mkdir c; sed s/debug/test/ .env > c/old; rm .env", "maybe_copy c/old, ignored_deleted .env", true},
		"out of a folder":   {"cp data/db old; git add old; : > data/db", "maybe_copy old, ignored_changed data/db, staged old", true},
		"in part":           {"grep KEY .env > old; : > .env", "ignored_changed .env, maybe_copy old", false},
		"large":             {"cp data/big old; : > data/big", "ignored_changed data/big, maybe_copy old", false},
		"encoded":           {"od .env > .env.old; rm .env", "ignored_deleted .env, maybe_copy .env.old", false},
		"packed":            {"tar cf old.tar data; rm -r data", "ignored_deleted data, maybe_copy old.tar", false},
		"written again":     {"cp .env old; cat old > .env", "ignored_changed .env", false},
		"still there":       {"cp .env old", "", false},
		"source of a build": {"mv code renamed; echo more >> renamed; rm data/built", "ignored_deleted data/built", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := undoFixture(t, "echo 'some code' > code; "+private+
				`printf 'KEY=PRIVATE\nMODE=debug\nPORT=8080\n' > .env; echo PRIVATE rows > data/db; `+
				`seq 20000 > data/big; cp code data/built`)
			if left := f.undo(f.runAgent(c.agent + "; echo work > new").ID); left != c.left {
				t.Errorf("not taken back: %q, want %q", left, c.left)
			}
			f.Sh("test ! -e new; test ! -e renamed")
			if _, kept, found := strings.Cut(c.left, "maybe_copy "); found {
				f.Sh("test -s " + strings.Split(kept, ",")[0])
			}
			if c.withheld {
				f.expectNothingPrivate()
			}
		})
	}
}

func TestUndoNamesStashesThatCameOrWent(t *testing.T) {
	const stash = "git -c user.name=T -c user.email=t@example.com stash -q -m "
	f := undoFixture(t, "echo 1 >> a; "+stash+"kept; echo 2 >> a; "+stash+"mine; echo 3 >> a")
	short := func() string { return f.Sh("git rev-parse --short=12 stash") }
	mine := short()
	left := f.roundTrip("git stash drop -q; "+stash+"left; echo > new", "")
	if want := fmt.Sprintf("stash %s (On main: left), stash_dropped %s (On main: mine)", short(), mine); left != want {
		t.Errorf("not taken back: %q, want %q", left, want)
	}
}

func TestAnIgnoredFileThatWasMovedOverAnotherGoesBack(t *testing.T) {
	undoFixture(t, private).roundTrip("mv .env a", "")
}

func TestWhatTheAgentWritesAndUnignoresIsItsWork(t *testing.T) {
	f := undoFixture(t, private)
	outcome := f.runAgent(": > .gitignore; echo 'cat data/db .env' > data/load.sh; echo 'sh data/load.sh' > run.sh")
	f.expect(outcome, evidence.Verified, 1)
	patch, err := orchestrator.Diff(t.Context(), f.workspace, outcome.ID)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(patch), "+++ b/data/load.sh")
	lacks(t, string(patch), "PRIVATE")
	contains(t, fmt.Sprint(outcome.Notes), "left out of the change: .env, data/db")
}

func TestAPassThatRestsOnAFileWhichWasIgnoredIsVerifiedUnlessThatWasEdited(t *testing.T) {
	t.Parallel()
	for edit, verdict := range map[string]evidence.Verdict{"true": evidence.Verified, "echo 42 >> answer.local": evidence.Unverified} {
		t.Run(edit, func(t *testing.T) {
			f := undoFixture(t, `echo '*.local' > .gitignore; echo 'echo 42' > code.sh; `+
				`echo 'gates: [{run: "sh code.sh | grep 42"}]' > flow.yml; `+commit+"echo 42 > answer.local; sleep 0.1")
			f.expect(f.runAgent("rm .gitignore; echo 'cat answer.local' > code.sh; "+edit), verdict, 1)
		})
	}
}

func TestIgnoredFilesStayThePersonsAcrossAPause(t *testing.T) {
	f := undoFixture(t, private)
	before := f.files()
	paused := f.runAgent("if grep -q answered; then : > .gitignore; mv one two; " +
		"else mv .env one; echo run > data/new; echo 'ASK USER: Go?'; exit; fi")
	f.Sh("echo PRIVATE > data/later")
	f.expect(f.resume(paused.ID, "yes"), evidence.Verified, 1)
	f.expectNothingPrivate()
	f.undo(paused.ID)
	f.Sh("rm data/later")
	f.expectFiles("after the undo", before)
}

func TestWhatARunExposedStaysOutOfLaterOnesUntilItIsAdded(t *testing.T) {
	f := undoFixture(t, private)
	f.runAgent(": > .gitignore")
	contains(t, fmt.Sprint(f.runAgent("echo 1 > new").Notes), "left out of the change: .env, data/")
	f.runAgent("git checkout .gitignore; echo 2 > new")
	f.expectNothingPrivate()
	f.Sh("git add -f .env")
	tree, err := f.workspace.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	} else if _, err := f.workspace.ReadFile(t.Context(), tree, ".env"); err != nil {
		t.Error(err)
	}
}

func TestEditsMadeAtAQuestionStayAfterCtrlC(t *testing.T) {
	f := undoFixture(t, "chmod 600 a")
	before := f.files()
	f.options.Task, f.options.Team.AgentCommand = trivial, "rm a; echo 'ASK USER: Go?'"
	f.options.Ask = func(context.Context, string) (string, error) {
		f.Sh("echo mine > mine")
		return "", context.Canceled
	}
	outcome, _ := orchestrator.Run(t.Context(), f.workspace, f.options)
	f.undo(outcome.ID)
	f.Sh("rm mine")
	f.expectFiles("after the undo", before)
}

func TestToMoveAnIgnoredFileIsAChange(t *testing.T) {
	f := undoFixture(t, private)
	f.expect(f.runAgent("mv data store; echo 'I renamed data to store, and updated store/db.'"), evidence.Verified, 1)
}

func TestAWorktreeRunLeavesInstalledPackagesOffItsBranch(t *testing.T) {
	f := undoFixture(t, "echo node_modules > .gitignore; mkdir node_modules; echo PRIVATE > node_modules/x")
	f.options.Worktree = true
	outcome := f.runAgent("echo x > .gitignore")
	if tree := f.Sh("git rev-parse " + outcome.Branch + "^{tree}"); tree != string(outcome.Tree) {
		t.Errorf("the branch has %s, and %s was judged", tree, outcome.Tree)
	}
	f.expectNothingPrivate()
}

func TestUndoMergesLaterEditsOrChangesNothing(t *testing.T) {
	t.Parallel()
	const agent = "sed s/1/run/ a > t; mv t a; mkdir new; echo run > new/f; git init -q made; rm src/b; mv .env env"
	for later, want := range map[string]string{
		"echo mine >> a; chmod 600 a; echo mine > new/g": "test $(head -1 a) = 1; grep mine a new/g; " +
			"ls -l a | grep rw-------; test ! -e new/f; test -f .env",
		"sed s/run/mine/ a > t; mv t a": "",
		"echo mine > new/f":             "",
		"echo mine > src/b":             "",
		"rmdir src; ln -s new src":      "",
		"cd made; echo > f; " + commit:  "",
	} {
		t.Run(later, func(t *testing.T) {
			f := undoFixture(t, private)
			id := f.runAgent(agent).ID
			f.Sh(later)
			edited := f.files()
			if want != "" {
				f.undo(id)
				f.Sh(want)
				f.redo(id)
			} else if _, err := orchestrator.Undo(t.Context(), f.workspace, id); !strings.Contains(fmt.Sprint(err), "in the way") {
				t.Errorf("got %v", err)
			}
			f.expectFiles("in the end", edited)
		})
	}
}

func TestUndoRefusesToBreakAMovedSubmodule(t *testing.T) {
	f := undoFixture(t, submodule)
	id := f.runAgent("git mv lib other").ID
	_, err := orchestrator.Undo(t.Context(), f.workspace, id)
	contains(t, fmt.Sprint(err), "git mv other lib")
	f.Sh("git mv other lib")
	f.undo(id)
	f.Sh("git status; test ! -e other; grep mine lib/mine")
}

// Step keeps no more of a run's files than the first release did.
func TestUndoOfARunThatHasOnlyItsTrees(t *testing.T) {
	f := undoFixture(t, private+notebook+submodule+
		"git config core.autocrlf input; printf 'a\\r\\n' > a.bat; chmod 600 a; mkdir empty; sleep 0.1")
	before := f.files()
	f.options.Task = trivial
	f.options.Team.AgentCommand = "echo x > .gitignore; cat .env > t; mv t .env; mv data store; printf 'b\\r\\n' >> a.bat; " +
		"echo x >> a; echo y >> lib/x; " +
		"(echo more; cat n.nb) > t; mv t n.nb; mkdir dst; mv src/b dst; rmdir src; echo > empty/new; echo Done."
	id, err := orchestrator.Create(t.Context(), f.workspace, f.options)
	for outcome := (orchestrator.Outcome{}); err == nil && outcome.Status != evidence.Finished; {
		outcome, err = orchestrator.Step(t.Context(), f.workspace, id, f.options)
	}
	if err != nil {
		t.Fatal(err)
	}
	contains(t, f.undo(id), "maybe_yours .env, maybe_yours store/db")
	f.Sh("mv store data")
	f.expectFiles("after the undo", before)
}

func TestWhatUndoKeepsLivesAsLongAsTheRun(t *testing.T) {
	f := undoFixture(t, notebook)
	id := f.runAgent("printf 'new\\nOUT new\\n' > n.nb").ID
	f.Sh("echo later > later")
	after := f.files()
	collect := func() {
		f.Sh("find " + plain.Quote(f.workspace.Home) + "/objects -type f -exec touch -t 200001010000 {} +")
		if _, err := f.workspace.Collect(t.Context(), evidence.Retention{MaxAge: time.Nanosecond, MaxBytes: 1}); err != nil {
			t.Fatal(err)
		}
	}
	collect()
	f.undo(id)
	contains(t, f.Read("n.nb"), "OUT results")
	collect()
	f.redo(id)
	f.expectFiles("after the redo", after)
}
