// Package housekeep keeps a repository's store within its limits, on request and once a day.
package housekeep

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
)

// Daily starts `flow gc --auto` if a day has passed, and does not wait for it. Otherwise it costs one stat.
func Daily(workspace *evidence.Workspace) {
	stamp := filepath.Join(workspace.Home, "gc-due")
	last, err := os.Stat(stamp)
	if err == nil && time.Since(last.ModTime()).Abs() < 24*time.Hour {
		return
	}
	// A store without the stamp is new, and has nothing to collect.
	if os.WriteFile(stamp, []byte("The next collection is due a day after this file's time.\n"), 0o600) != nil || err != nil {
		return
	}
	self, err := os.Executable()
	if err != nil {
		return
	}
	child := exec.Command(self, "gc", "--auto")
	child.Dir, child.Env = workspace.Root, append(os.Environ(), "FLOW_HOME="+filepath.Dir(workspace.Home))
	// The child may be killed along with this process: the store stays whole.
	if child.Start() == nil {
		go func() { _ = child.Wait() }()
	}
}

// Retention says what to keep, and whether to collect at all. The daily collection goes by the
// committed flow.yml, so that an edit under judgement cannot erase the history.
func Retention(ctx context.Context, workspace *evidence.Workspace, daily bool) (keep evidence.Retention, collect bool, err error) {
	settings, err := readSettings(ctx, workspace, daily)
	if auto := settings.Store.Auto; err != nil || daily && auto != nil && !*auto {
		return keep, false, err
	}
	keep, err = settings.Store.Retention()
	return keep, err == nil, err
}

func readSettings(ctx context.Context, workspace *evidence.Workspace, committed bool) (config.Config, error) {
	if !committed {
		return config.FromDisk(workspace)
	}
	head, err := workspace.Resolve(ctx, "HEAD")
	if err != nil {
		return config.Config{}, err
	}
	return config.FromTree(ctx, workspace, head)
}
