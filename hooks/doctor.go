package hooks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/conversation"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// A Health says how a check of the set-up ended.
type Health string

// Only Broken means that flow cannot do its job.
const (
	Healthy Health = "ok"
	Warning Health = "warning"
	Broken  Health = "failed"
)

// A Check is one line of `flow doctor`.
type Check struct {
	Name   string `json:"name"`
	Status Health `json:"status"`
	Detail string `json:"detail"`
}

func check(name string, status Health, format string, args ...any) Check {
	return Check{name, status, plain.Line(mask.Default().String(fmt.Sprintf(format, args...)), 600)}
}

// Doctor tests the configuration, each installed hook, each gate's programs and the databases. It runs no gate.
func Doctor(ctx context.Context, workspace *evidence.Workspace) []Check {
	policy, err := config.FromDisk(workspace)
	checks := checkHooks(ctx, workspace.Root, policy)
	if err != nil {
		return append(checks, check(config.FileName, Broken, "%v", err))
	}
	plan, err := gates.List(ctx, workspace, gates.Request{})
	if err != nil {
		return append(checks, check("gates", Broken, "%v", err))
	} else if len(plan.Gates)+len(policy.State)+len(policy.Contracts) == 0 {
		checks = append(checks, check("gates", Broken, "none were found, so nothing can be verified; declare them under `gates:` in flow.yml"))
	}
	if _, err := git.Shell(); err != nil {
		return append(checks, check("gates", Broken, "%v", err))
	}
	for _, gate := range plan.Gates {
		checks = append(checks, checkTools(workspace.Root, gate))
	}
	for _, overlap := range plan.Overlaps {
		checks = append(checks, check("gates", Warning, "%s", overlap))
	}
	databases, err := gates.ReachDatabases(ctx, workspace, gates.Request{})
	if err != nil {
		return append(checks, check("databases", Broken, "%v", err))
	}
	for _, database := range databases {
		if name := "database of " + database.Name; database.Outcome == evidence.Passed {
			checks = append(checks, check(name, Healthy, "reached"))
		} else {
			checks = append(checks, check(name, Broken, "%s", database.Problem))
		}
	}
	return checks
}

func checkHooks(ctx context.Context, root string, policy config.Config) (checks []Check) {
	for _, h := range host.All() {
		found, err := install.Find(root, h)
		if err != nil && (len(found) == 0 || strings.HasPrefix(err.Error(), root)) {
			checks = append(checks, check("hook "+h.Name, Broken, "%v", err))
		} else if len(found) > 0 {
			checks = append(checks, checkHook(ctx, root, h, found, policy))
		} else if main := install.HooksRoot(root, h); main != root {
			if removal, _ := install.Remove(root, h); removal.Action() != "keep" {
				checks = append(checks, check("hook "+h.Name, Broken, "%s", mainCheckoutAdvice(h, main)))
			}
		}
	}
	edits, _ := install.GitHooks(ctx, root, nil)
	for _, edit := range edits {
		if edit.Action() != "keep" {
			checks = append(checks, checkGitHook(ctx, root, edit))
		}
	}
	if len(checks) == 0 {
		checks = append(checks, check("hook", Broken, "none is installed, so no agent's stop is judged; run `flow init`"))
	}
	return checks
}

func checkHook(ctx context.Context, root string, h *host.Host, found []install.Hook, policy config.Config) Check {
	name, fix := "hook "+h.Name, "run `flow init --host "+h.Name+"`"
	off := lists.Filter(found, func(hook install.Hook) bool { return hook.Off != nil })
	found = slices.DeleteFunc(found, func(hook install.Hook) bool { return hook.Off != nil })
	has := func(kind host.Kind) bool {
		return slices.ContainsFunc(found, func(hook install.Hook) bool { return hook.Kind == kind })
	}
	// An entry that is off does no harm if another for the same event is on.
	off = slices.DeleteFunc(off, func(hook install.Hook) bool { return has(hook.Kind) })
	if at := slices.IndexFunc(off, func(hook install.Hook) bool { return hook.Kind == host.Stop }); at >= 0 {
		return check(name, Broken, "%s", whyOff(root, h, off[at]))
	} else if !has(host.Stop) {
		return check(name, Broken, "there is no entry for %s that %s would wait for; %s", h.Events[host.Stop], h.Title, fix)
	}
	var file string
	for _, hook := range found {
		if hook.Kind != host.Stop {
			continue
		}
		file = shownPath(root, hook.In.Path)
		if err := probeStop(ctx, root, h, hook.Hook); err != nil {
			return check(name, Broken, "the command in %s does not work (%v); %s", file, err, fix)
		}
	}
	switch timeout := install.Timeout(root, h, h, host.Stop); {
	case slices.ContainsFunc(found, func(hook install.Hook) bool { return hook.Unapproved }):
		const advice = "the command works, but %s has no approval of it as it is now and would skip it; start `%s` here and approve the hooks"
		return check(name, Warning, advice, h.Title, h.Name)
	case len(off) > 0:
		return check(name, Warning, "live, but %s", whyOff(root, h, off[0]))
	case !has(host.Prompt):
		return check(name, Warning, "live, but with no entry for %s your own edits cannot be told from the agent's; %s",
			h.Events[host.Prompt], fix)
	case conversation.NeedsToolEvents(policy) && !has(host.PostTool):
		return check(name, Warning, "live, but the state registry needs the agent's tool calls; %s", fix)
	case timeout < policy.Hook.TimeAllowed():
		return check(name, Warning, "live, but its timeout of %s is below hook.budget; %s", plain.Duration(timeout), fix)
	case h.MaxBlocks > 0 && policy.Hook.BlocksAllowed() > h.MaxBlocks:
		return check(name, Warning, "live, but %s lets an agent go after %d blocks in a row, with no word from flow; lower hook.max_blocks", h.Title, h.MaxBlocks)
	}
	return check(name, Healthy, "live: a test stop through %s was answered", file)
}

func whyOff(root string, h *host.Host, hook install.Hook) string {
	return fmt.Sprintf("%s's settings turn the hook for %s off (%s in %s); remove that setting",
		h.Title, h.Events[hook.Kind], hook.Off.Setting, shownPath(root, hook.Off.File))
}

func checkGitHook(ctx context.Context, root string, installed install.Edit) Check {
	name := "hook git " + filepath.Base(installed.Path)
	if info, err := os.Stat(installed.Path); err != nil || info.Mode()&0o100 == 0 && filepath.Separator == '/' {
		return check(name, Broken, "%s is not executable, so git skips it; run `chmod +x` on it", shownPath(root, installed.Path))
	}
	// The script itself would run the gates, and whatever else is in it.
	if _, err := probe(ctx, root, host.Shell{Name: host.Sh, Args: []string{"-c", install.GitInvocation(installed.Before) + " hook git --help"}}); err != nil {
		return check(name, Broken, "its command does not work (%v); run `flow init --host git`", err)
	}
	return check(name, Healthy, "installed in %s", shownPath(root, installed.Path))
}

// checkTools looks for each program that a gate's command names.
func checkTools(root string, gate gates.Gate) Check {
	name, dir := "gate "+gate.Name, filepath.Join(root, gate.Dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return check(name, Broken, "its folder %s does not exist; fix `dir:` in flow.yml", gate.Dir)
	}
	commands, err := shell.Common.Commands(gate.Run, dir)
	if err != nil {
		return check(name, Broken, "its command is not valid shell (%v); fix `run:` in flow.yml", err)
	}
	var found, missing []string
	// After a command that sets up its own PATH, a program may be there that cannot be seen from here.
	_, ownPath := gate.Env["PATH"]
	for _, c := range commands {
		if len(c.Wrappers) > 0 {
			c = c.Wrappers[0] // What it starts may be found in ways of its own.
		}
		setsPath := slices.ContainsFunc(c.Assigns, func(assign string) bool { return strings.HasPrefix(assign, "PATH=") })
		ownPath = ownPath || setsPath || c.Is(". source")
		program, file := c.Word(0), c.Word(0)
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			file = filepath.Join(c.Dir, program)
		}
		switch {
		case program == "" || !shell.IsLiteral(program) || c.Does.Any(shell.Builtin) || slices.Contains(slices.Concat(found, missing), program):
		case install.IsProgram(file) || isInGitBash(file):
			found = append(found, program)
		default:
			missing = append(missing, program)
		}
	}
	switch {
	case len(missing) == 0 && len(found) == 0:
		return check(name, Healthy, "needs only the shell")
	case len(missing) == 0:
		return check(name, Healthy, "found %s", strings.Join(found, ", "))
	case ownPath:
		return check(name, Warning, "%s is not on this PATH; the command sets its own, so `flow verify` will tell", strings.Join(missing, ", "))
	}
	return check(name, Broken, "%s was not found; install it, or put its folder on the PATH and run `flow init` again", strings.Join(missing, ", "))
}

// isInGitBash finds grep and the like on Windows, where only the gates' shell has them.
func isInGitBash(program string) bool {
	sh, err := git.Shell()
	return runtime.GOOS == "windows" && err == nil && exec.Command(sh, "-c", `command -v "$0"`, filepath.ToSlash(program)).Run() == nil
}
