package hooks

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/memo"
)

// What `flow init` noted about a work tree: its PATH, and the checksum of the flow.yml that it wrote.
const (
	pathAtInit      = memo.Table[[]string]("hook-setup")
	starterChecksum = memo.Table[string]("hook-setup")
)

func pathKey(workspace *evidence.Workspace) string { return "PATH " + workspace.Root }

// restorePath gives the gates the programs that were in reach at `flow init`, which a desktop app's PATH lacks.
func restorePath(ctx context.Context, workspace *evidence.Workspace) {
	if atInit, found, _ := pathAtInit.Get(ctx, workspace.Store, pathKey(workspace)); found {
		_ = os.Setenv("PATH", strings.Join(mergePaths(filepath.SplitList(os.Getenv("PATH")), atInit), string(os.PathListSeparator)))
	}
}

// mergePaths keeps the order of a PATH that a shell has set up. One with only the system's folders
// takes the order at init, so that a version manager's programs still come first.
func mergePaths(now, atInit []string) []string {
	self, _ := os.Executable()
	system := []string{filepath.Dir(self), "/usr/local/bin", "/usr/local/sbin", "/usr/bin", "/usr/sbin", "/bin", "/sbin"}
	if !slices.ContainsFunc(now, func(dir string) bool { return !slices.Contains(system, dir) }) {
		now, atInit = atInit, now
	}
	for _, dir := range atInit {
		if filepath.IsAbs(dir) && !slices.Contains(now, dir) {
			now = append(now, dir)
		}
	}
	return now
}

const mcpVariable = "FLOW_MCP"

// agentVariable names a variable by which a host marks the commands that its agent runs, if one is set.
func agentVariable() string {
	names := []string{"FLOW_RUN_ID", mcpVariable}
	for _, h := range host.All() {
		names = append(names, h.Variables...)
	}
	for _, name := range names {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}
