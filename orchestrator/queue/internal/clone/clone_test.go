package clone

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

func TestAddress(t *testing.T) {
	dir := t.TempDir()
	for given, want := range map[string]string{
		"https://user:hunter2@example.com/team/app.git": "https://example.com/team/app.git",
		"https://hunter2@example.com/app":               "https://example.com/app",
		"ssh://git:hunter2@example.com:22/app":          "ssh://git@example.com:22/app",
		" git@example.com:team/app\n":                   "git@example.com:team/app",
		"sub/../my app":                                 filepath.Join(dir, "my app"),
		"":                                              "",
		"--upload-pack=true":                            "",
		"ext::true":                                     "",
		"ssh://-oProxyCommand=true/app":                 "",
		"ftp://user:hunter2@example.com/app":            "",
		"https://example.com/team/%2e%2e/other":         "",
		"https://example.com/app?token=hunter2":         "",
		"git@example.com:team/../other":                 "",
		"app\nother":                                    "",
	} {
		got, err := Address(given, dir)
		if got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %q, %v", given, got, err)
		}
	}
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"https://u:p@example.com/a.git", "git@example.com:a/b", "../a", "file:///a", "/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		address, err := Address(given, "/")
		if name := Name(address); err == nil && (address[0] == '-' || climbs(address) && !filepath.IsAbs(address) || name[0] == '.' || filepath.Base(name) != name) {
			t.Errorf("%q gave %q, named %q", given, address, name)
		}
	})
}

func TestAllowed(t *testing.T) {
	patterns := []string{"https://example.com/team/*", "git@example.com:one.git", "/srv/git/**"}
	for address, want := range map[string]bool{
		"https://example.com/team/app.git": true, "git@example.com:one": true, "file:///srv/git/a/b/": true,
		"https://example.com/team/a/b": false, "https://example.com.test/team/app": false, "git@example.com:one-more": false, "/srv/github/a": false,
	} {
		if Allowed(address, patterns) != want {
			t.Errorf("%s allowed: %v", address, !want)
		}
	}
}

func TestCacheFollowsTheRepository(t *testing.T) {
	ctx, origin := t.Context(), testkit.NewRepo(t, testkit.Files{"a.txt": "one"})
	cache, first := In(t.TempDir(), origin.Dir), origin.Sh("git rev-parse HEAD")
	resolves := func(revision, want string) {
		t.Helper()
		if got, err := cache.Resolve(ctx, revision); got != want || (err == nil) != (want != "") {
			t.Errorf("%s is %q (%v), want %q", revision, got, err, want)
		}
	}
	resolves("HEAD", first)
	origin.Sh("git checkout -q --detach; printf two > a.txt")
	second := origin.Commit()
	origin.Sh("git update-ref refs/pull/1/head HEAD")
	for revision, want := range map[string]string{"HEAD": second, "HEAD~1": first, "main": first, first[:8]: first, "refs/pull/1/head": second,
		"absent": "", "--all": "", "main:refs/heads/other": ""} {
		resolves(revision, want)
	}
	// What a fetch leaves when it is killed.
	if err := os.WriteFile(filepath.Join(cache.dir, "refs", "heads", "main.lock"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	origin.Sh("git branch -f main")
	resolves("main", second)

	origin.Sh("rm -rf .git")
	dir := filepath.Join(t.TempDir(), "app")
	err := cache.Checkout(ctx, first, dir)
	if content, _ := os.ReadFile(filepath.Join(dir, "a.txt")); err != nil || string(content) != "one" {
		t.Errorf("a cached commit gave %q, %v", content, err)
	}
	if _, err := Git(ctx, dir, "push", "origin", "HEAD:refs/heads/agent"); err == nil {
		t.Error("a checkout can push to the cache")
	}
}
