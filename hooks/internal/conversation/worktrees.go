package conversation

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/plumbing"
)

// An outset is how the repository stood at a turn's prompt. It is enough to tell later what any of its work trees held then.
type outset struct {
	At time.Time `json:"at"`
	// Heads maps each work tree to its commit, if there are several.
	Heads map[string]string `json:"heads,omitempty"`
	// Position is that of the prompt's own work tree.
	Position position `json:"position"`
}

type workTree struct {
	root, head, branch string
	isLinked           bool
}

// countLinked starts no git process, so that a repository with one work tree pays nothing for all this.
func countLinked(workspace *evidence.Workspace) int {
	entries, _ := os.ReadDir(filepath.Join(plumbing.Of(workspace).CommonDir, "worktrees"))
	return len(entries)
}

func listWorkTrees(ctx context.Context, workspace *evidence.Workspace) (all []workTree) {
	if countLinked(workspace) == 0 {
		return nil
	}
	for _, line := range gitLines(ctx, workspace, "worktree", "list", "--porcelain") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "worktree":
			all = append(all, workTree{root: filepath.Clean(value), isLinked: len(all) > 0})
		case key == "HEAD" && len(all) > 0:
			all[len(all)-1].head = value
		case key == "branch" && len(all) > 0:
			all[len(all)-1].branch = strings.TrimPrefix(value, "refs/heads/")
		}
	}
	return all
}

func headsOf(ctx context.Context, workspace *evidence.Workspace) map[string]string {
	heads := map[string]string{}
	for _, tree := range listWorkTrees(ctx, workspace) {
		heads[tree.root] = tree.head
	}
	return heads
}

// workedIn picks the work trees that an agent may have worked in from outside, by what is said of the work. Others are a person's, or the agent's scratch.
func (o outset) workedIn(all []workTree, said string, changedHere bool) (roots []string) {
	says := func(name string) bool {
		return name != "" && regexp.MustCompile(`(?:^|[^\w-])`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`(?:$|[^\w-])`).MatchString(said)
	}
	for _, tree := range all {
		_, wasThere := o.Heads[tree.root]
		isNew := tree.isLinked && !wasThere
		isNamed := says(filepath.Base(tree.root)) || says(tree.branch)
		if tree.isLinked && says(tree.root) || isNew && isNamed || !changedHere && (isNew || isNamed && tree.isLinked) {
			roots = append(roots, tree.root)
		}
	}
	return roots
}

// differs reports whether the work tree differs from a base, other than by work trees that lie inside it.
func (c *conversation) differs(ctx context.Context, base evidence.TreeID, roots []string) bool {
	changes, err := c.workspace.Changes(ctx, base, c.tree)
	return err != nil || slices.ContainsFunc(changes, func(change evidence.Change) bool {
		return !slices.ContainsFunc(roots, func(root string) bool {
			_, isInside := disk.Inside(root, filepath.Join(c.workspace.Root, change.Path))
			return isInside && len(root) > len(c.workspace.Root)
		})
	})
}

// enter brings into this work tree a turn whose prompt came in another. The base is what was here at that prompt.
func (c *conversation) enter(ctx context.Context, home stored) error {
	if c.Said >= home.Said || home.Outset.At.IsZero() {
		return nil
	}
	start := c.startedAt(ctx, home.Outset)
	before, err := c.workspace.Resolve(ctx, start.Head)
	if err != nil {
		return err
	}
	holder, err := c.holder(ctx)
	if err != nil {
		return err
	}
	last := c.stored
	if holder != nil {
		last = *holder
	}
	if last.Seen != "" && last.Position.Head == start.Head {
		before = last.Seen
	}
	// What was ignored here at the prompt is not known, so the commit's rules stand in for it.
	isNew := func(file string) bool { return !c.isOlder(file, home.Outset.At, writeTime) }
	if c.tree, err = plumbing.Of(c.workspace).SinceRevision(start.Head, isNew).Snapshot(ctx); err != nil {
		return err
	}
	changes, err := c.workspace.Changes(ctx, before, c.tree)
	if err != nil {
		return err
	}
	var older []string
	for _, change := range changes {
		// A file that was moved here keeps the time at which it was written.
		if c.isOlder(change.Path, home.Outset.At, disk.ChangeTime) {
			older = append(older, change.Path)
		}
	}
	if before, err = plumbing.Of(c.workspace).Compose(ctx, before, c.tree, older, nil); err != nil {
		return err
	}
	if holder != nil {
		c.next(ctx, machine.Inherited{From: holder.State, Tree: before, AtPrompt: true})
	}
	c.next(ctx, machine.Entered{Words: home.Words, Tree: before})
	c.Position, c.Outset, c.Heard, c.Last = start, home.Outset, home.Heard, lastStop{}
	return c.saveAsHolder(ctx)
}

// startedAt finds the commit that this work tree had at the outset, or was made from since.
func (c *conversation) startedAt(ctx context.Context, o outset) position {
	start, entries := o.Position, gitLines(ctx, c.workspace, "rev-list", "--walk-reflogs", "HEAD")
	if head := o.Heads[c.workspace.Root]; head != "" {
		start.Head, start.Reflog = head, len(entries)-max(0, slices.Index(entries, head))
		return start
	}
	start.Reflog = 0
	if tips := foreignTips([]string{c.commit(ctx)}, ownCommits(ctx, c.workspace, start, len(entries))); len(tips) > 0 {
		start.Head = tips[0]
	}
	return start
}

// isOlder reports whether a file was last touched, or was removed, before some time.
func (c *conversation) isOlder(file string, than time.Time, touched func(path string) time.Time) bool {
	for path := filepath.Join(c.workspace.Root, file); len(path) >= len(c.workspace.Root); path = filepath.Dir(path) {
		if at := touched(path); !at.IsZero() {
			// A file's time is coarser than the clock.
			return at.Before(than.Add(-10 * time.Millisecond))
		}
	}
	return false
}

func writeTime(path string) (at time.Time) {
	if info, err := os.Lstat(path); err == nil {
		at = info.ModTime()
	}
	return at
}
