package golang

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/golang/overlay"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/disk"
)

// cacheEnv gives every place a golangci-lint cache of its own. That cache goes by content and stores full paths, so a shared
// one reports a file under another checkout's folder, where //nolint and the exclusions are then looked for.
func cacheEnv(p *eco.Place) ([]string, error) {
	user, _ := os.UserCacheDir()
	const lint = "GOLANGCI_LINT_CACHE"
	borrowed := []string{cmp.Or(p.Getenv(lint), filepath.Join(user, "golangci-lint"))}
	if p.IsCopy() {
		borrowed = append(borrowed, filepath.Join(p.WorkTreeCaches, lint))
	}
	env := append(p.Redirect(lint), "GOLANGCI_LINT_CACHEPROG="+cacheProgram(p, overlay.Lint, p.Own(lint), borrowed...))
	// With -trimpath, go vet and staticcheck have the same fault.
	trimmed := strings.Contains(goSetting(p.Invocation, "GOFLAGS")+p.Scripts, "-trimpath")
	if p.IsCopy() {
		env = append(env, p.Redirect("GOCACHE")...)
	} else if !trimmed || !results.ContainsAny(p.Scripts, " vet", "staticcheck") {
		return env, nil
	}
	env = append(env, p.Redirect("STATICCHECK_CACHE")...)
	if goSetting(p.Invocation, "GOCACHEPROG") == "" {
		build := cmp.Or(goSetting(p.Invocation, "GOCACHE"), filepath.Join(user, "go-build"))
		env = append(env, "GOCACHEPROG="+cacheProgram(p, overlay.Build, p.Own("GOCACHE"), build))
	}
	return env, nil
}

// cacheProgram is empty, which leaves a cold cache, if flow is installed in the work tree: a copy may not have that file.
func cacheProgram(p *eco.Place, kind overlay.Kind, own string, borrowed ...string) string {
	self, _ := os.Executable()
	if _, inside := disk.Inside(p.WorkTree, self); inside && p.IsCopy() {
		return ""
	}
	return overlay.Command(kind, own, borrowed...)
}
