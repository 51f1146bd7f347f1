package evidence_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/testkit"
)

func changedSinceHead(t *testing.T, ws *evidence.Workspace) (evidence.TreeID, string) {
	t.Helper()
	head, err := ws.Resolve(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	tree, err := ws.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	changes, err := ws.Changes(t.Context(), head, tree)
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, map[bool]string{true: "+"}[change.Added]+map[bool]string{true: "-"}[change.Deleted]+change.Path)
	}
	return tree, strings.Join(paths, " ")
}

func TestSnapshotAgreesWithTheDisk(t *testing.T) {
	const submodule = `git init -q sub; cd sub; echo 1 > f; git add f; git -c user.name=T -c user.email=t@example.com commit -qm m; cd ..; git add sub 2>/dev/null; git commit -qm sub; `
	for name, c := range map[string]struct{ script, want string }{
		"clean":              {"", ""},
		"edit, add, delete":  {"echo 2 > a; echo n > 'dir/é n'; rm dir/b", "a -dir/b +dir/é n"},
		"same size at once":  {"printf 2 > a", "a"},
		"mode":               {"chmod +x a", "a"},
		"file becomes dir":   {"rm a; mkdir a; echo x > a/x", "-a +a/x"},
		"staged then undone": {"echo 2 > a; git add a; printf 1 > a", ""},
		"ignored":            {"mkdir out; echo x > out/x; echo y > y.local; echo '*.local' >> .git/info/exclude", ""},
		"excludes file":      {"echo z > z.tmp; echo '*.tmp' > ../ignore; git config core.excludesFile $PWD/../ignore", ""},
		"autocrlf":           {`git config core.autocrlf true; rm dir/b; git checkout -q dir/b; grep -q "$(printf '\r')" dir/b`, ""},
		"clean filter":       {"git config filter.upper.clean 'tr B b'; echo 'b filter=upper' > .git/info/attributes; echo B > dir/b", ""},
		"assume unchanged":   {"git update-index --assume-unchanged a; echo 2 > a", "a"},
		"skip worktree":      {"git update-index --skip-worktree a; echo 2 > a", "a"},
		"sparse checkout":    {"git sparse-checkout set other; test ! -e dir/b; echo 2 > a", "a"},
		"split index":        {"git config core.splitIndex true; git update-index --split-index; echo 2 > a", "a"},
		"worktree config":    {"git config extensions.worktreeConfig true; echo 2 > a", "a"},
		"packed":             {"git gc -q; echo 2 > dir/b", "dir/b"},
		"borrowed objects":   {"mv .git ../origin.git; git clone -q --shared --no-checkout ../origin.git ../c; mv ../c/.git .git; git reset -q; echo 2 > dir/b", "dir/b"},
		"sha256":             {"rm -rf .git; git init -q --object-format=sha256; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm m; echo 2 > a", "a"},
		"no commit":          {"rm -rf .git dir .gitignore; git init -q", "+a"},
		"clean submodule":    {submodule, ""},
		"edited submodule":   {submodule + "echo 2 > sub/f", "sub"},
		"empty inner repo":   {"git init -q inner; echo 1 > inner/f", "+inner"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := testkit.NewRepo(t, testkit.Files{"a": "1", "dir/b": "b\n", ".gitignore": "out/\n"})
			repo.Sh(c.script)
			const gitFolder = "find .git -type f | sort | xargs cksum"
			before := repo.Sh(gitFolder)
			ws := repo.Open()
			tree, got := changedSinceHead(t, ws)
			if got != c.want {
				t.Errorf("changes = %q, want %q", got, c.want)
			}
			if repo.Sh(gitFolder) != before {
				t.Error("the user's .git changed")
			}
			if content, err := ws.ReadFile(t.Context(), tree, "a"); name != "file becomes dir" && (err != nil || string(content) != repo.Read("a")) {
				t.Errorf("a = %q, %v", content, err)
			}
			if _, err := ws.ReadFile(t.Context(), tree, "dir/absent"); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("absent file: %v", err)
			}
		})
	}
}

func TestLinkedWorktreeSharesTheStoreAndHasItsOwnTree(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"pkg/a": "1"})
	repo.Sh("git worktree add -q ../wt; echo 2 > ../wt/pkg/a")
	linked, err := evidence.OpenAt(t.Context(), filepath.Join(repo.Dir, "../wt/pkg"), repo.Home)
	if err != nil {
		t.Fatal(err)
	}
	defer linked.Close()
	main := repo.Open()
	_, inLinked := changedSinceHead(t, linked)
	_, inMain := changedSinceHead(t, main)
	if inLinked != "pkg/a" || inMain != "" || linked.Home != main.Home {
		t.Errorf("linked %q in %s, main %q in %s", inLinked, linked.Home, inMain, main.Home)
	}
}

func TestIgnoredFoldersAreNeverEntered(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"web/a": "1", ".gitignore": "node_modules/\n"})
	// Whoever enters the folder opens its ignore file, and a pipe with no writer would hold them for ever.
	repo.Sh("mkdir -p web/node_modules/x; mkfifo web/node_modules/.gitignore web/node_modules/x/.gitignore")
	ws := repo.Open()
	ignored, err := plumbing.Of(ws).Ignored(t.Context())
	if _, changed := changedSinceHead(t, ws); err != nil || changed != "" || !slices.Equal(ignored, []string{"web/node_modules/"}) {
		t.Errorf("changed %q, ignored %q, %v", changed, ignored, err)
	}
}

func TestStoreInsideTheWorkTreeIsNotPartOfIt(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"a": "1"})
	repo.Home = filepath.Join(repo.Dir, ".flow")
	if _, changed := changedSinceHead(t, repo.Open()); changed != "" {
		t.Errorf("changes = %q", changed)
	}
}

func TestComposeCheckoutAndApply(t *testing.T) {
	ctx := t.Context()
	repo := testkit.NewRepo(t, testkit.Files{"code": "old\n", "test": "old\n", "other": "1\n"})
	repo.Sh("git tag v1")
	ws := repo.Open()
	base, _ := changedSinceHead(t, ws)
	repo.Write(testkit.Files{"code": "new\n", "test": "new\n", "added": "new\n"})
	tree, _ := changedSinceHead(t, ws)

	mixed, err := plumbing.Of(ws).Compose(ctx, tree, base, []string{"test", "added"}, map[string][]byte{"other": []byte("2\n")})
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(repo.Dir, "../copy")
	for _, id := range []evidence.TreeID{tree, mixed} {
		if _, err := plumbing.Of(ws).Checkout(ctx, id, dir); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Fields(repo.Sh("cd ../copy; cat *; git describe --tags")); !slices.Equal(got, []string{"new", "2", "old", "v1"}) {
		t.Errorf("copy holds %q", got)
	}

	repo.Write(testkit.Files{"other": "mine\n"})
	if err := plumbing.Of(ws).Apply(ctx, tree, base); err != nil {
		t.Fatal(err)
	}
	if _, changed := changedSinceHead(t, ws); changed != "other" {
		t.Errorf("after taking back: %q", changed)
	}
}

func TestOpenOutsideARepositorySaysWhatToDo(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	_, err := evidence.OpenAt(t.Context(), dir, filepath.Join(dir, "home"))
	if !errors.Is(err, evidence.ErrNotRepository) || !strings.Contains(err.Error(), "git init") {
		t.Errorf("err = %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}
