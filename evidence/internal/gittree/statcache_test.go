//go:build unix

package gittree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func newRepo(t *testing.T, setUp string) *Repo {
	t.Helper()
	top := t.TempDir()
	shell(t, top, `git init -q repo; cd repo; git config user.name T; git config user.email t@example.com
		mkdir -p dir/deep; printf 1 > a; printf 1 > dir/deep/b; ln -s a link; printf 'out/\n*.log\n' > .gitignore
		git add -A; git commit -qm first
		`+setUp)
	repo, err := Find(t.Context(), filepath.Join(top, "repo"))
	if err != nil {
		t.Fatal(err)
	}
	if err := repo.KeepObjectsIn(filepath.Join(top, "private")); err != nil {
		t.Fatal(err)
	}
	return repo
}

func snapshot(t *testing.T, repo *Repo) string {
	t.Helper()
	tree, err := repo.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// settle takes snapshots until the files are old enough for the cache to answer.
func settle(t *testing.T, repo *Repo) string {
	t.Helper()
	for range 60 {
		time.Sleep(2 * fineTick)
		tree := snapshot(t, repo)
		if cached, ok := repo.cachedTree(); ok && cached == tree {
			return tree
		}
	}
	t.Fatal("the cache never answered")
	return ""
}

func TestNoChangeSlipsPastTheCache(t *testing.T) {
	for name, c := range map[string]struct{ before, change string }{
		"same size and time":          {"", "cp -p a ../a; printf 2 > a; touch -r ../a a"},
		"replaced by a twin":          {"printf 2 > ../twin; touch -r a ../twin", "mv ../twin a"},
		"mode":                        {"", "chmod +x dir/deep/b"},
		"link target":                 {"", "ln -sf dir link"},
		"deleted":                     {"", "rm dir/deep/b"},
		"deleted folder comes back":   {"rm -r dir", "mkdir -p dir/deep; printf 2 > dir/deep/b"},
		"untracked file edited":       {"printf 1 > new", "printf 2 > new"},
		"added, folder's time reset":  {"", "touch -r dir ../time; printf 1 > dir/new; touch -r ../time dir"},
		"added in an empty folder":    {"mkdir -p x/y/:z", "printf 1 > x/y/:z/new"},
		"added among ignored files":   {"mkdir logs; printf 1 > logs/a.log", "printf 1 > logs/new"},
		"added in a let-in folder":    {"printf 'gen/*\n!gen/keep\n' >> .gitignore; mkdir -p gen/keep", "printf 1 > gen/keep/new"},
		"tracked in ignored folder":   {"mkdir out; printf 1 > out/f; git add -f out/f", "printf 2 > out/f"},
		"folders swapped":             {"mkdir p q; printf 1 > p/f; printf 2 > q/f", "mv p t; mv q p; mv t q"},
		"ignored rule file edited":    {"mkdir env; echo '*' > env/.gitignore; printf 1 > env/f", "echo .gitignore > env/.gitignore"},
		"ignored file staged":         {"printf 1 > a.log", "git add -f a.log"},
		"exclude file":                {"printf 1 > new; mkdir -p .git/info", "echo new >> .git/info/exclude"},
		"excludes file edited":        {"printf 1 > new; echo new > ../rules; git config core.excludesFile $PWD/../rules", "echo old > ../rules"},
		"excludes file appears":       {"printf 1 > new; git config core.excludesFile $PWD/../rules", "echo new > ../rules"},
		"included settings appear":    {"chmod +x a; git config include.path more", "printf '[core]\nfilemode = false\n' > .git/more"},
		"attributes outside the tree": {`printf 'x\r\n' > new; mkdir -p .git/info`, "echo 'new text' > .git/info/attributes"},
		"assumed unchanged":           {"git update-index --assume-unchanged a", "printf 2 > a"},
		"inner repository appears":    {"mkdir inner; printf 1 > inner/f", "git init -q inner"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, c.before)
			before := settle(t, repo)
			shell(t, repo.Root, c.change)
			// Once it is no longer too recent to trust, only the comparison can show the change.
			time.Sleep(2 * fineTick)
			if snapshot(t, repo) == before {
				t.Error("the snapshot is stale")
			}
		})
	}
}

func TestCacheAnswersWithoutGitAndNeverEntersIgnoredFolders(t *testing.T) {
	repo := newRepo(t, "mkdir -p out/deep")
	before := settle(t, repo)
	shell(t, repo.Root, "printf 1 > out/deep/built")
	t.Setenv("PATH", "")
	if after := snapshot(t, repo); after != before {
		t.Errorf("tree = %s, want %s", after, before)
	}
}

func TestAFileChangedDuringASnapshotIsNotCached(t *testing.T) {
	repo := newRepo(t, "")
	tree := settle(t, repo)
	began := time.Now()
	shell(t, repo.Root, "printf 2 > a")
	time.Sleep(2 * fineTick)
	repo.keepTree(t.Context(), tree, []string{"? a", "? link", "? dir/deep/b"}, began)
	if _, ok := repo.cachedTree(); ok {
		t.Error("the cache vouches for a tree from before the edit")
	}
}

func TestEditsInAnInnerRepositoryAreSeen(t *testing.T) {
	repo := newRepo(t, "git init -q inner; printf 1 > inner/f")
	time.Sleep(2 * fineTick)
	before := snapshot(t, repo)
	shell(t, repo.Root, "printf 2 > inner/f")
	if snapshot(t, repo) == before {
		t.Error("the snapshot is stale")
	}
}

func TestOtherSettingsInTheEnvironmentFindNoCache(t *testing.T) {
	repo := newRepo(t, "chmod +x a")
	before := settle(t, repo)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'core.filemode=false'")
	if snapshot(t, repo) == before {
		t.Error("the snapshot is stale")
	}
}

func TestDroppedObjectsAndADamagedCacheAreMadeAgain(t *testing.T) {
	repo := newRepo(t, "printf 1 > new")
	tree := settle(t, repo)
	shell(t, repo.private, "rm -r objects/*")
	if content, err := repo.ReadFile(t.Context(), snapshot(t, repo), "new"); string(content) != "1" {
		t.Errorf("new = %q, %v", content, err)
	}
	whole, err := os.ReadFile(repo.cachePath())
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range [][]byte{nil, whole[:len(whole)-1], whole[:len(whole)-len("dir/deep\x00b\x00\x00")], slices.Concat([]byte("f"), whole)} {
		if err := os.WriteFile(repo.cachePath(), damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, ok := repo.cachedTree(); ok || snapshot(t, repo) != tree {
			t.Errorf("a cache of %q was trusted", damaged)
		}
	}
}

func FuzzDecodeCache(f *testing.F) {
	f.Add(string(statCache{"tree", "sum", "start x", []string{"/x"}, []folder{{".", "a\x00b\x00"}, {"empty", ""}}}.encode()))
	f.Fuzz(func(t *testing.T, data string) {
		if cache, ok := decodeCache(data); ok && len(cache.folders) > 0 && string(cache.encode()) != data {
			t.Errorf("%q came back as %q", data, cache.encode())
		}
	})
}
