package rewind

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/testkit"
)

const describe = `find . -name .git -prune -o -print | sort | while read p
do ls -ld "$p" | cut -c1-10; echo "$p"; test ! -f "$p" || cat "$p"; done`

// planned returns a plan to take some edits back, and the files as they were before those.
func planned(t *testing.T) (repo *testkit.Repo, workspace *evidence.Workspace, plan Delta, before string) {
	t.Parallel()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	repo = testkit.NewRepo(t, testkit.Files{".gitignore": ".env\n", ".env": "key", "a": "a", "dir/b": "b", "other/b": "other", "z": "z"})
	workspace, before = repo.Open(), repo.Sh(describe)
	tree, err := workspace.Snapshot(t.Context())
	check(err)
	record, err := Take(t.Context(), workspace, tree, nil)
	check(err)
	repo.Sh("rm -r a dir z; mkdir a; mv .env a/key; echo > a/new; ln -s other dir")
	workspace = plumbing.Of(workspace).SinceStart(tree, func() ([]inventory.Item, error) { return record.Others, nil })
	delta, _, err := Since(t.Context(), workspace, record)
	check(err)
	plan, err = Plan(t.Context(), workspace, delta)
	check(err)
	return repo, workspace, plan, before
}

func TestAPlanThatFailsIsRolledBack(t *testing.T) {
	repo, workspace, plan, _ := planned(t)
	// This comes after the plan was made, and the move back is among the last steps.
	repo.Sh("echo mine > .env")
	want := repo.Sh(describe)
	if err := Apply(t.Context(), workspace, plan); !errors.Is(err, ErrInTheWay) || repo.Sh(describe) != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, repo.Sh(describe), want)
	}
}

func TestAPlanThatWasCutOffAnywhereCanBeFinished(t *testing.T) {
	repo, workspace, plan, before := planned(t)
	after := repo.Sh(describe)
	s, err := openSite(workspace)
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range plan.Changes {
		if err := s.fetch(t.Context(), []string{change.To.ID}); err != nil {
			t.Fatal(err)
		}
	}
	for done := range len(s.steps(plan)) + 1 {
		if err := run(s.steps(plan)[:done]); err != nil {
			t.Fatal(err)
		}
		err := errors.Join(os.WriteFile(filepath.Join(repo.Dir, draftName), nil, 0o600), CheckUnfinished(t.Context(), workspace, plan),
			Apply(t.Context(), workspace, plan))
		if got := repo.Sh(describe); err != nil || got != before {
			t.Fatalf("after %d steps: %v\n%s\nwant\n%s", done, err, got, before)
		} else if err := Apply(t.Context(), workspace, plan.Reversed()); err != nil || repo.Sh(describe) != after {
			t.Fatalf("back from %d steps: %v\n%s", done, err, repo.Sh(describe))
		}
	}
	repo.Sh("echo mine > z")
	if err := CheckUnfinished(t.Context(), workspace, plan); !errors.Is(err, ErrInTheWay) {
		t.Errorf("with an edit since: %v", err)
	}
}
