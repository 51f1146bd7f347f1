package orchestrator

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator/internal/rewind"
)

// report tells of the last edit that was made.
func (u *undoer) report(ctx context.Context) Reversal {
	r, left := Reversal{Paths: pathsOf(u.last.Plan)}, u.last.Plan.Left
	if u.last.Length > 0 {
		left = slices.Concat(left, u.staged(ctx, r.Paths), u.databases(ctx, r.Paths))
	}
	seen := map[rewind.Leftover]bool{}
	for _, leftover := range left {
		if !seen[leftover] {
			seen[leftover], r.Left = true, append(r.Left, Leftover(leftover))
		}
	}
	return r
}

func pathsOf(plan rewind.Delta) []string {
	var paths []string
	for _, move := range plan.Moves {
		paths = append(paths, string(move.To))
	}
	isFolder, isParent := map[string]bool{}, map[string]bool{}
	for _, change := range plan.Changes {
		name := string(change.Path)
		if repository, _, inside := strings.Cut(name, "/.git/"); inside {
			name = repository + "/.git"
		}
		if change.From != change.To {
			paths, isFolder[name] = append(paths, name), change.From.ID+change.To.ID == ""
		}
	}
	for _, move := range plan.Moves {
		isParent[path.Dir(string(move.From))] = true
	}
	for _, name := range paths {
		isParent[path.Dir(name)] = true
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return isFolder[name] && isParent[name] })
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// staged names the undone files of which the index has another version, and ignored files that are now in it.
func (u *undoer) staged(ctx context.Context, undone []string) (left []rewind.Leftover) {
	list := func(args ...string) []string {
		out, _ := plumbing.Of(u.workspace).Git(ctx, args...)
		return strings.Split(string(out), "\x00")
	}
	againstBase := map[string]string{}
	for pair := range slices.Chunk(list("diff-index", "--cached", "--name-status", "-z", string(u.start.Base)), 2) {
		againstBase[pair[len(pair)-1]] = pair[0]
	}
	for _, name := range list("diff", "--cached", "--name-only", "--no-renames", "-z") {
		if _, found := slices.BinarySearch(undone, name); againstBase[name] == "A" || found && againstBase[name] != "" {
			left = append(left, rewind.Leftover{Kind: rewind.Staged, Name: name})
		}
	}
	return left
}

// databases names those that the run's state checks read, but for a file that has been given back.
func (u *undoer) databases(ctx context.Context, undone []string) (left []rewind.Leftover) {
	// The run could not have begun with a policy that does not parse.
	policy, _ := config.FromTree(ctx, u.workspace, u.start.Base)
	for _, check := range slices.Concat(policy.State, u.task.State) {
		name := check.DB
		if scheme, rest, isURL := strings.Cut(name, "://"); isURL {
			// A password may stand before the host or among the parameters.
			rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
			name = scheme + "://" + rest
		}
		if !slices.Contains(undone, path.Clean(name)) {
			left = append(left, rewind.Leftover{Kind: rewind.Database, Name: name})
		}
	}
	return left
}
