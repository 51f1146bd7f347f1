//go:build unix

package gittree

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAPatchWithLargeFilesAppliesHereAndInGit(t *testing.T) {
	const large = `large() { { seq 2000; yes "$1 $(seq -s, 300)" | head -c 4200001; } > "$2"; }; `
	for name, test := range map[string]struct{ before, edit string }{
		"added":                 {"", `large 1 'a b.txt'; large 2 "$(printf 'é"\tq')"; chmod +x 'a b.txt'; echo 2 > a`},
		"edited, with its mode": {"large 1 big", "echo more >> big; chmod +x big"},
		"edited in a pack":      {"large 1 big; git add -A; git commit -qm large; git gc -q", "echo more >> big"},
		"shrunk and deleted":    {"large 1 big; large 2 gone", "echo small > big; rm gone"},
		"moved":                 {"large 1 big", "mv big 'dir/other name'"},
		"replaced by a folder":  {"large 1 big", "rm big; mkdir big; echo 1 > big/a; rm -r dir link; large 2 dir; large 3 link"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := Trees[string]{newRepo(t, large+test.before+"\ngit add -A; git commit -q --allow-empty -m second")}
			base := snapshot(t, repo.Repo)
			shell(t, repo.Root, large+test.edit)
			tree := snapshot(t, repo.Repo)
			var patch bytes.Buffer
			if err := repo.WritePatch(t.Context(), &patch, base, tree); err != nil {
				t.Fatal(err)
			} else if err := os.WriteFile(filepath.Join(repo.Root, "../patch"), patch.Bytes(), 0o600); err != nil {
				t.Fatal(err)
			}
			if isLeftToGit := name == "replaced by a folder"; !isLeftToGit && patch.Len() > 1<<20 {
				t.Errorf("the patch has %d bytes, so a large file is in it as text", patch.Len())
			}
			shell(t, repo.Root, "git clone -q . ../clone; cd ../clone; git apply --index ../patch; test $(git write-tree) = "+tree+
				"; git apply -R --index ../patch; test $(git write-tree) = "+base)
			if got, err := repo.Patched(t.Context(), base, &patch); err != nil || got != tree {
				t.Errorf("the patch gives %s, %v; want %s", got, err, tree)
			}
		})
	}
}
