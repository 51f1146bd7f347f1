package gates_test

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

// suite has the test "totals", which fails with the text of the file named bad, and is skipped if there is one named off.
const suite = `echo "TAP version 13"; echo "ok 1 - other"
if test -e off; then echo "ok 2 - totals # SKIP"; elif test -e bad; then echo "not ok 2 - totals"; echo "# $(cat bad)"; echo 1..2; exit 1
else echo "ok 2 - totals"; fi; echo 1..2`

func TestAnAcceptanceEndsWithWhatWasAccepted(t *testing.T) {
	const (
		breaks = "echo 'got 1 at sum.go:7 in 3 ms' > bad"
		commit = "; git add -A; git commit -qm more"
	)
	// Each step is a shell script and then a judgement. The findings of the first are accepted, and the last is checked.
	for name, c := range map[string]struct {
		steps  []string
		waived bool
	}{
		"the same tree":                   {[]string{breaks, ""}, true},
		"other edits beside it":           {[]string{breaks, "touch notes", "touch more"}, true},
		"another line and time":           {[]string{breaks, "echo 'got 1 at sum.go:9 in 41 ms' > bad"}, true},
		"another value":                   {[]string{breaks, "echo 'got 2 at sum.go:7 in 3 ms' > bad"}, false},
		"fixed, then broken the same way": {[]string{breaks, "rm bad", breaks}, false},
		"broken the same way in new work": {[]string{breaks, "rm bad; touch notes" + commit + "; " + breaks}, false},
		"an old failure that stays":       {[]string{breaks + commit + "; touch notes", "touch more" + commit + "; touch last"}, true},
		"an old failure that changes":     {[]string{breaks + commit + "; touch notes", "echo crash > bad" + commit + "; touch last"}, false},
		"a skip that stays":               {[]string{"touch off", "touch notes"}, true},
		"a skip that was undone":          {[]string{"touch off", "rm off; touch notes" + commit + "; touch more", "touch off"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: sh suite.sh}]\n", "suite.sh": suite})
			workspace := repo.Open()
			var result evidence.Result
			for i, step := range c.steps {
				repo.Sh(step)
				var err error
				if result, err = gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD"}); err == nil && i == 0 {
					err = gates.Accept(t.Context(), workspace.Store, result.Findings, "Test", "")
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			if len(result.Findings)+len(result.Waived) != 1 || (len(result.Waived) == 1) != c.waived {
				t.Fatalf("open %+v, waived %+v", result.Findings, result.Waived)
			}
			if !c.waived && gates.Acceptance(t.Context(), workspace.Store, result.Findings[0]) != "" {
				t.Error("it counts as accepted, so nobody could accept it again")
			}
		})
	}
}

func TestAnAcceptanceOfNoChangeIsForOneTask(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: 'true'}]\n"})
	workspace := repo.Open()
	for _, want := range []evidence.Verdict{evidence.Rejected, evidence.Verified, evidence.Rejected} {
		result, err := gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Task: "Fix the totals.", Message: "Done."})
		if err != nil || result.Verdict != want {
			t.Fatalf("got %s, want %s: %v", result.Verdict, want, err)
		} else if want == evidence.Verified {
			repo.Sh("touch notes; git add -A; git commit -qm more")
		} else if err := gates.Accept(t.Context(), workspace.Store, result.Findings, "Test", ""); err != nil {
			t.Fatal(err)
		}
	}
}
