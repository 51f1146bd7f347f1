package bundle

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

var fiveMiB = strings.Repeat("a row of a dump\n", 5<<20/16)

func TestABundleHoldsALargeFileWhole(t *testing.T) {
	repo, elsewhere := newRepo(t), newRepo(t).Open()
	repo.Write(testkit.Files{"dump.sql": fiveMiB})
	b := must(Open(t.Context(), judgeAndPack(t, repo, "b.tgz")))
	defer b.Close()
	check := must(b.Verify(t.Context(), "", gates.Audit))
	_, tree, err := b.Trees(t.Context(), elsewhere)
	if err != nil || !check.Intact || string(must(elsewhere.ReadFile(t.Context(), tree, "dump.sql"))) != fiveMiB {
		t.Errorf("%+v, %v", check, err)
	}
}

func TestALargeFileWithASecretIsLeftOutAndNamed(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", secret)
	repo := newRepo(t)
	repo.Write(testkit.Files{"old.sql": fiveMiB + secret})
	repo.Commit()
	repo.Write(testkit.Files{"old.sql": "emptied\n", "new.sql": fiveMiB + secret + "\n"})
	path := judgeAndPack(t, repo, "b.tgz")
	members := unpack(path)
	_, said, _ := unseal(members[envelopeName])
	diff := string(members[diffName])
	if !slices.Equal(said.Predicate.Masked, []string{"new.sql", "old.sql"}) || strings.Contains(diff, "literal") || !verify(t, path).Intact {
		t.Errorf("masked %q in:\n%.500s", said.Predicate.Masked, diff)
	}
}
