package evidence_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/testkit"
)

func TestPackCarriesOnlyWhatIsNew(t *testing.T) {
	var noise strings.Builder
	for range 2000 {
		noise.WriteString(rand.Text())
	}
	ctx, files := t.Context(), testkit.Files{"deep/large.txt": noise.String(), "gone.txt": "gone"}
	here, there := testkit.NewRepo(t, files), testkit.NewRepo(t, files)
	sender, receiver := here.Open(), there.Open()
	base := must(sender.Snapshot(ctx))(t)
	// Objects that an agent has committed are not in flow's own folder.
	here.Sh("rm gone.txt; printf 'a\\0b' > deep/binary; git add -A; git commit -qm agent; ln -s deep link; echo true > run; chmod +x run")
	tree := must(sender.Snapshot(ctx))(t)
	pack := must(plumbing.Of(sender).Pack(ctx, tree, []evidence.TreeID{base}))(t)
	must(0, plumbing.Of(receiver).Unpack(ctx, pack))(t)
	must(0, plumbing.Of(receiver).Apply(ctx, base, tree))(t)
	if got := must(receiver.Snapshot(ctx))(t); got != tree || len(pack) > 2000 {
		t.Errorf("a pack of %d bytes gave %s, want %s", len(pack), got, tree)
	}
}
