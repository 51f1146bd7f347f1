package hooks

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/memo"
)

// What `flow init` noted about a work tree: its PATH, and the checksum of the flow.yml that it wrote.
const (
	pathAtInit      = memo.Table[[]string]("hook-setup")
	starterChecksum = memo.Table[string]("hook-setup")
)

func pathKey(root string) string { return "PATH " + root }

// prefixTaken says that the folder which the hook's line put first is off the PATH. What is first now is the person's own.
var prefixTaken atomic.Bool

// restorePath gives the gates the person's PATH. The folder that one of lines has put first, to find flow, goes from there:
// it may hold another python or node. The programs that were in reach at `flow init` are added, for a desktop app's PATH lacks them.
func restorePath(ctx context.Context, workspace *evidence.Workspace, lines ...string) {
	path := filepath.SplitList(os.Getenv("PATH"))
	var added []string
	if len(path) > 0 && slices.ContainsFunc(lines, func(line string) bool { return host.PutsFirst(line, path[0]) }) && !prefixTaken.Swap(true) {
		added, path = path[:1], path[1:]
	}
	for _, root := range []string{workspace.Root, install.MainCheckout(workspace.Root)} {
		if atInit, found, _ := pathAtInit.Get(ctx, workspace.Store, pathKey(root)); found {
			path = mergePaths(path, atInit)
			break
		}
	}
	if len(added) > 0 && !slices.Contains(path, added[0]) {
		path = append(path, added[0])
	}
	if len(path) > 0 {
		_ = os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	}
}

// hookLines lists the commands that may have started this hook. An agent that has left its project still has that project's hooks.
func hookLines(root string, route *host.Host) []string {
	lines := install.Lines(root, route)
	for _, project := range []string{os.Getenv("CLAUDE_PROJECT_DIR"), install.MainCheckout(root)} {
		if project != "" && project != root {
			lines = append(lines, install.Lines(project, route)...)
		}
	}
	return lines
}

// gitHookLines lists how git's hooks name flow.
func gitHookLines(ctx context.Context, root string) (lines []string) {
	edits, _ := install.GitHooks(ctx, root, nil)
	for _, edit := range edits {
		lines = append(lines, install.GitInvocation(edit.Before))
	}
	return lines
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

// underRun reports whether `flow run` is driving the agent, whose work it judges itself.
func underRun() bool {
	return slices.ContainsFunc(host.RunVariables, func(name string) bool { return os.Getenv(name) != "" })
}

const mcpVariable = "FLOW_MCP"

// agentVariable names a variable by which a host marks the commands that its agent runs, if one is set.
func agentVariable() string {
	names := append(slices.Clone(host.RunVariables), mcpVariable)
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
