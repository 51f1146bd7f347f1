package golang

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/golang/overlay"
	"github.com/flow/flow/gates/internal/results"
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
	env := append(p.Redirect(lint), "GOLANGCI_LINT_CACHEPROG="+overlay.Command(overlay.Lint, p.Own(lint), borrowed...))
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
		env = append(env, "GOCACHEPROG="+overlay.Command(overlay.Build, p.Own("GOCACHE"), build))
	}
	return env, nil
}
