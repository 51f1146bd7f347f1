package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
)

// JudgeGit judges what git is about to record: for "pre-commit" the index, and for "pre-push" each
// commit in refs, the lines that git gives that hook. There is no result where nothing changes.
func JudgeGit(ctx context.Context, workspace *evidence.Workspace, event, refs string, listener func(evidence.Event)) ([]evidence.Result, error) {
	if underRun() {
		return nil, nil
	}
	restorePath(ctx, workspace, gitHookLines(ctx, workspace.Root)...)
	var changes []gitChange
	var err error
	switch event {
	case "pre-commit":
		changes, err = committed(ctx, workspace)
	case "pre-push":
		changes, err = pushed(ctx, workspace, refs)
	default:
		err = fmt.Errorf("unknown git hook %q; use pre-commit or pre-push", event)
	}
	var results []evidence.Result
	for _, change := range changes {
		if change.base == change.tree {
			continue
		}
		request, err := change.request(ctx, workspace)
		if err != nil {
			return results, err
		}
		request.Listener = listener
		result, err := gates.Judge(ctx, workspace, request)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, err
}

type gitChange struct {
	base, tree evidence.TreeID
	// merged says that other people's commits are part of it.
	merged bool
}

func (c gitChange) request(ctx context.Context, workspace *evidence.Workspace) (gates.Request, error) {
	request := gates.Request{Base: string(c.base), Tree: string(c.tree), Door: gates.DoorHook, Agent: "git", UnknownAuthor: c.merged || agentVariable() == ""}
	policy, err := config.FromTree(ctx, workspace, c.base)
	if err == nil && policy.Text == "" {
		// Until flow.yml is in the history, the one on disk is all that there is.
		request.ConfigFile = filepath.Join(workspace.Root, config.FileName)
		if policy, err = config.Load(request.ConfigFile); errors.Is(err, fs.ErrNotExist) {
			request.ConfigFile, err = "", nil
		}
	}
	request.Budget = policy.Hook.TimeAllowed()
	return request, err
}

func committed(ctx context.Context, workspace *evidence.Workspace) ([]gitChange, error) {
	base, err := workspace.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	tree, err := plumbing.Of(workspace).Staged(ctx)
	if err != nil {
		return nil, err
	}
	_, err = workspace.Resolve(ctx, "MERGE_HEAD")
	return []gitChange{{base, tree, err == nil}}, nil
}

func pushed(ctx context.Context, workspace *evidence.Workspace, refs string) (changes []gitChange, _ error) {
	for line := range strings.Lines(refs) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		} else if len(fields) < 4 {
			return nil, fmt.Errorf("%q is not what git gives a pre-push hook; pass that hook's stdin on to flow", strings.TrimSpace(line))
		}
		local, ref, remote := fields[len(fields)-3], fields[len(fields)-2], fields[len(fields)-1]
		deleted := strings.Trim(local, "0") == ""
		if deleted || strings.HasPrefix(ref, "refs/notes/") {
			continue
		}
		var change gitChange
		var err error
		if change.tree, err = workspace.Resolve(ctx, local); err != nil {
			return nil, err
		}
		if change.base, err = pushBase(ctx, workspace, local, remote); err != nil {
			return nil, err
		}
		change.merged = bringsPulledCommits(ctx, workspace, local, remote)
		if !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// bringsPulledCommits reports whether a push adds to a ref commits that another remote branch has, as after merging or rebasing onto it.
func bringsPulledCommits(ctx context.Context, workspace *evidence.Workspace, local, remote string) bool {
	git := plumbing.Of(workspace).Git
	if all, err := git(ctx, "rev-list", "--count", local, "--not", remote); err == nil {
		own, _ := git(ctx, "rev-list", "--count", local, "--not", remote, "--remotes")
		return !bytes.Equal(all, own)
	}
	// The ref is new, and its base is one of the commits that it builds on.
	merges, _ := git(ctx, "rev-list", "--merges", "--max-count=1", local, "--not", "--remotes")
	return len(merges) > 0
}

// pushBase is the tree of the latest commit that the remote has already, or the empty tree.
func pushBase(ctx context.Context, workspace *evidence.Workspace, local, remote string) (evidence.TreeID, error) {
	if shared, err := plumbing.Of(workspace).Git(ctx, "merge-base", "--end-of-options", local, remote); err == nil {
		return workspace.Resolve(ctx, strings.TrimSpace(string(shared)))
	}
	out, err := plumbing.Of(workspace).Git(ctx, "rev-list", "--boundary", "--date-order", local, "--not", "--remotes")
	if err != nil {
		return "", err
	} else if len(out) == 0 {
		return workspace.Resolve(ctx, local)
	}
	for commit := range strings.FieldsSeq(string(out)) {
		if known, ok := strings.CutPrefix(commit, "-"); ok {
			return workspace.Resolve(ctx, known)
		}
	}
	empty, err := plumbing.Of(workspace).Git(ctx, "mktree")
	return evidence.TreeID(strings.TrimSpace(string(empty))), err
}
