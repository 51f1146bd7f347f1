package hooks

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/conversation"
	"github.com/flow/flow/internal/host"
)

type workspaces []*evidence.Workspace

// openWorkspaces goes by the payload, since a host's variables may name another work tree. It returns at least one.
func openWorkspaces(ctx context.Context, event host.Event) (all workspaces, err error) {
	dirs := event.Dirs
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		var workspace *evidence.Workspace
		if workspace, err = evidence.Open(ctx, workFolder(dir)); err != nil {
			continue
		}
		workspace = outOfSubmodule(ctx, workspace, event)
		if slices.ContainsFunc(all, func(other *evidence.Workspace) bool { return other.Root == workspace.Root }) {
			_ = workspace.Close()
		} else {
			all = append(all, workspace)
		}
	}
	if len(all) == 0 {
		return nil, err
	}
	return all, nil
}

func (all workspaces) close() {
	for _, workspace := range all {
		_ = workspace.Close()
	}
}

// workFolder is dir or, if the agent has removed it or gone into .git, the folder above that.
func workFolder(dir string) string {
	if above, _, inside := strings.Cut(filepath.ToSlash(dir)+"/", "/.git/"); inside {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
			dir = above
		}
	}
	for filepath.Dir(dir) != dir {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// outOfSubmodule returns the project in which a conversation began, if the agent has since gone into one of its submodules.
func outOfSubmodule(ctx context.Context, inner *evidence.Workspace, event host.Event) *evidence.Workspace {
	if link, _ := os.ReadFile(filepath.Join(inner.Root, ".git")); !strings.Contains(string(link), "/modules/") {
		return inner
	}
	outer, err := evidence.Open(ctx, filepath.Dir(inner.Root))
	if err != nil {
		return inner
	}
	if outer = outOfSubmodule(ctx, outer, event); conversation.Begun(ctx, outer, event) {
		inner, outer = outer, inner
	}
	_ = outer.Close()
	return inner
}
