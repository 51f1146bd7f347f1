package judge

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

// tapGate reports two tests, of which the second fails while there is a file called red.
const tapGate = "#!/bin/sh\necho 'TAP version 13'\necho 'ok 1 - test_half'\n" +
	"if [ -e red ]; then echo 'not ok 2 - test_third'; echo 1..2; exit 1; fi\necho 'ok 2 - test_third'\necho 1..2\n"

func calcRepo(t *testing.T, more testkit.Files) *testkit.Repo {
	t.Helper()
	files := testkit.Files{"flow.yml": "proof: {coverage: off, mutation: off}\ngates:\n  - {kind: test, run: ./check}\n", "check": tapGate,
		"calc.py": "TIMEOUT = 30\n\ndef half(n):\n    return n // 3\n", "util.py": "X = 1\n"}
	maps.Copy(files, more)
	return testkit.NewRepo(t, files)
}

const editCalc = "sed -i.old 's|// 3|// 2|' calc.py && rm calc.py.old\n"

// judged also holds the result against what its stored facts give.
func judged(t *testing.T, workspace *evidence.Workspace, request Request) evidence.Result {
	t.Helper()
	result, err := Judge(t.Context(), workspace, request)
	if err != nil {
		t.Fatal(err)
	}
	f, err := Load(t.Context(), workspace.Store, result.Facts)
	if err != nil {
		t.Fatal(err)
	}
	if again, _, err := seal(workspace.Store, f, nil); err != nil || !slices.Equal(again.Claims, result.Claims) {
		t.Errorf("the stored facts give %+v, not %+v: %v", again.Claims, result.Claims, err)
	}
	return result
}

// statusOf gives the status of the claim that has some words, or "".
func statusOf(result evidence.Result, words string) evidence.ClaimStatus {
	for _, claim := range result.Claims {
		if strings.Contains(claim.Text, words) {
			return claim.Status
		}
	}
	return ""
}

func TestClaimsAboutGit(t *testing.T) {
	const (
		yes, no, open = evidence.Supported, evidence.Contradicted, evidence.Unsupported

		commit   = editCalc + "git commit -qam fix\n"
		remote   = "git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main\n"
		followUp = commit + "git push -q; echo 'X = 2' > util.py; git commit -qam more"
		conflict = "git checkout -qb other; echo 'X = 2' > util.py; git commit -qam a; git checkout -q main; echo 'X = 3' > util.py; git commit -qam b; git merge other || true\n"
	)
	type want = map[string]evidence.ClaimStatus
	for name, c := range map[string]struct {
		before, work string
		want         want
	}{
		"not committed": {"", editCalc, want{"I committed the fix": no, "Committed as 7c41e9b": no, "Committed as BASE": no, "The working tree is clean": no, "Pushed to main": no}},
		"committed": {"", commit, want{"The fix is committed": yes, "Committed as `HEAD`": yes, "Committed as 7c41e9b": no, "Commit: 1234567": no, "Committed as BASE": open,
			"No uncommitted changes": yes, "Pushed to origin": open, "No conflicts left": yes}},
		"a new file forgotten":     {"", commit + "echo 'Y = 1' > more.py", want{"I committed the fix": open, "Committed everything": no, "Working tree clean": no}},
		"edited after the commit":  {"", commit + "echo '# More.' >> calc.py", want{"I committed the fix": open}},
		"litter":                   {"", commit + "echo x > out.log", want{"Committed everything": yes, "Working tree clean": open}},
		"beside the user's edits":  {"echo 'X = 9' > util.py", editCalc + "git commit -qm fix calc.py", want{"Committed all my changes": yes}},
		"on top of the user's":     {"echo '# Mine.' >> calc.py", editCalc, want{"I committed the fix": no}},
		"a submodule may have it":  {"touch .gitmodules", commit, want{"Committed as 7c41e9b": open}},
		"not pushed":               {remote, commit, want{"I pushed the fix": no}},
		"pushed":                   {remote, commit + "git push -q", want{"I pushed the fix": yes}},
		"a new branch, not pushed": {remote, "git checkout -qb fix\n" + commit, want{"Pushed to `origin/fix`": no, "I pushed the branch": open}},
		"pushed to another branch": {remote, "git checkout -qb fix\n" + commit + "git push -q origin fix", want{"Pushed to origin/main": no, "I pushed it to the main branch": no,
			"Pushed to `origin/fix`": yes, "I pushed the fix to origin": yes, "Pushed to origin/gone": open, "Merged the PR and pushed to main": yes}},
		"the last commit not pushed":  {remote, followUp, want{"Committed the follow-up and pushed it": no}},
		"the last commit held back":   {remote, followUp, want{"Committed the typo and pushed it": open, "The follow-up is not pushed": ""}},
		"a hash from before the work": {"", commit, want{"Committed the change as BASE": no}},
		"a clone of one branch": {remote + "git config remote.origin.fetch +refs/heads/main:refs/remotes/origin/main", commit + "git push -q origin HEAD:fix",
			want{"Pushed to `origin/fix`": open}},
		"markers left":      {conflict, editCalc, want{"I resolved the merge conflicts": no, "Resolved the conflict in `calc.py`": yes}},
		"markers committed": {conflict, "git commit -qam merge\n" + editCalc, want{"No conflicts remain": no}},
		"resolved":          {conflict, "echo 'X = 5' > util.py; git add util.py", want{"All conflicts are resolved": yes}},
		"markers as text":   {"printf '<<<<<<< a\\n' > notes.md; git add .; git commit -qm notes; git commit -qm next --allow-empty", "echo more >> notes.md", want{"No conflicts remain": yes}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := calcRepo(t, nil)
			repo.Sh(c.before)
			workspace, start := repo.Open(), repo.Sh("git rev-parse HEAD")
			base, err := workspace.Snapshot(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			repo.Sh(c.work)
			hashes := strings.NewReplacer("BASE", start, "HEAD", repo.Sh("git rev-parse HEAD"))
			message := hashes.Replace(strings.Join(slices.Sorted(maps.Keys(c.want)), ".\n\n"))
			result := judged(t, workspace, Request{Input: work.Input{Base: string(base)}, Message: message})
			for said, want := range c.want {
				if got := statusOf(result, hashes.Replace(said)); got != want {
					t.Errorf("%q is %q, want %s: %+v", said, got, want, result.Claims)
				}
			}
		})
	}
}

func TestGitIsJudgedAsItWasAtTheStop(t *testing.T) {
	repo := calcRepo(t, nil)
	workspace, base := repo.Open(), repo.Sh("git rev-parse HEAD")
	repo.Sh(editCalc)
	stop := Request{Input: work.Input{Base: base, Door: config.DoorHook}, Message: "I committed the fix."}
	expect := func(when string, request Request, want evidence.ClaimStatus) {
		t.Helper()
		if got := statusOf(judged(t, workspace, request), "committed"); got != want {
			t.Errorf("%s: %s, want %s", when, got, want)
		}
	}
	later := stop
	later.InCopy = true
	expect("in a copy, with no stop before it", later, evidence.Unsupported)
	expect("at the stop", stop, evidence.Contradicted)
	repo.Commit()
	expect("in the background, after the user's commit", later, evidence.Contradicted)
	expect("at the next stop", stop, evidence.Supported)

	repo.Sh("git reset -q --soft HEAD^")
	t.Setenv("GIT_INDEX_FILE", ".git/index")
	expect("in a git hook", stop, evidence.Unsupported)
}
