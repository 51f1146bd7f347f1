package conversation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// A position is a commit, and the time and the length of HEAD's reflog from which new commits are the agent's.
type position struct {
	Head   string `json:"head"`
	Reflog int    `json:"reflog"`
	Time   int64  `json:"time"`
	// Known are the commits from that very second or later that were there already.
	Known []string `json:"known,omitempty"`
	// Aside maps the agent's earlier commits that no stop has judged to their parents.
	Aside map[string][]string `json:"aside,omitempty"`
}

func positionOf(ctx context.Context, workspace *evidence.Workspace) position {
	p := position{Head: plumbing.Of(workspace).Head(ctx), Reflog: reflogLength(ctx, workspace), Time: time.Now().Unix()}
	p.Known = gitLines(ctx, workspace, "rev-list", "--max-count=1000", maxAge(p.Time), "--ignore-missing", "--branches", "HEAD", "--")
	return p
}

func maxAge(seconds int64) string { return "--max-age=" + strconv.FormatInt(seconds, 10) }

func reflogLength(ctx context.Context, workspace *evidence.Workspace) (length int) {
	if count := gitLines(ctx, workspace, "rev-list", "--walk-reflogs", "--count", "HEAD"); len(count) == 1 {
		length, _ = strconv.Atoi(count[0])
	}
	return length
}

// gitLines gives nothing where git fails: history that cannot be read leaves the base where it is.
func gitLines(ctx context.Context, workspace *evidence.Workspace, args ...string) []string {
	out, err := plumbing.Of(workspace).Git(ctx, args...)
	if err != nil {
		return nil
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

type listedCommit struct {
	id      string
	parents []string
	// written is the author's date.
	written int64
}

// listCommits passes over a revision that does not exist. limit is an option of rev-list.
func listCommits(ctx context.Context, workspace *evidence.Workspace, limit string, revisions []string) []listedCommit {
	args := []string{"rev-list", "--no-commit-header", "--format=%at %H %P", limit, "--ignore-missing"}
	return lists.Map(gitLines(ctx, workspace, slices.Concat(args, revisions, []string{"--"})...), func(line string) listedCommit {
		fields := strings.Fields(line)
		written, _ := strconv.ParseInt(fields[0], 10, 64)
		return listedCommit{fields[1], fields[2:], written}
	})
}

// commit saves a git process where pulled has asked already.
func (c *conversation) commit(ctx context.Context) string {
	if c.head == "" {
		c.head = plumbing.Of(c.workspace).Head(ctx)
	}
	return c.head
}

// movesSince lists what has moved the bases since a conversation last used the work tree, but for a person's uncommitted edits.
func (c *conversation) movesSince(ctx context.Context, last stored) (moves []machine.Moved) {
	heads := last.Heads
	if last.Working && last.HasBase() {
		moves, heads = c.pulled(ctx, &last), nil
		if quiet := last.quietSince(); quiet.Before(c.Arrived) && !last.Active.IsZero() {
			heads = []string{fmt.Sprintf("HEAD@{%d}", quiet.Unix())}
		}
	} else if !last.OnlyThePersonEdits() {
		return nil
	}
	if len(heads) == 0 {
		return moves
	}
	for i, head := range c.heads(ctx) {
		if i < len(heads) && heads[i] != head {
			moves = append(moves, c.committed(ctx, heads[i], head, last.Seen))
		}
	}
	return moves
}

// heads are the commits in which a person can take the agent's work for their own: HEAD, and the one that pull requests are merged into.
func (c *conversation) heads(ctx context.Context) []string {
	return gitLines(ctx, c.workspace, "rev-parse", "--revs-only", "HEAD", "refs/remotes/origin/HEAD")
}

func (c *conversation) noteHeads(ctx context.Context) {
	if c.Heads = nil; c.LeavesSomething() {
		c.Heads = c.heads(ctx)
	}
}

// committed is the move between two commits, in the files that the later has as the agent left them or as they are now.
func (c *conversation) committed(ctx context.Context, from, to string, seen evidence.TreeID) machine.Moved {
	before, beforeErr := c.workspace.Resolve(ctx, from)
	after, afterErr := c.workspace.Resolve(ctx, to)
	if beforeErr != nil || afterErr != nil {
		return machine.Moved{}
	}
	only, unlikeNow, unlikeSeen := c.paths(ctx, before, after), c.paths(ctx, after, c.tree), c.paths(ctx, after, cmp.Or(seen, c.tree))
	maps.DeleteFunc(only, func(path string, _ bool) bool { return unlikeNow[path] && unlikeSeen[path] })
	return machine.Moved{From: before, To: after, Only: only, Tree: c.tree}
}

// paths is the set of those in which two trees differ.
func (c *conversation) paths(ctx context.Context, a, b evidence.TreeID) map[string]bool {
	changes, _ := c.workspace.Changes(ctx, a, b)
	paths := map[string]bool{}
	for _, change := range changes {
		paths[change.Path] = true
	}
	return paths
}

// pulled lists the commits that were pulled, merged or checked out during a turn, and moves its position past them.
// The agent's own commits stay its work, by whatever way they reach HEAD.
func (c *conversation) pulled(ctx context.Context, turn *stored) (moves []machine.Moved) {
	heads := gitLines(ctx, c.workspace, "rev-list", "--no-walk=unsorted", "--ignore-missing", "HEAD", "MERGE_HEAD", "--")
	if len(heads) == 0 {
		return nil
	} else if c.head = heads[0]; len(heads) == 1 && c.head == turn.Position.Head {
		return nil
	}
	// A move that left a file as it was, such as a soft reset, changes nothing about that file.
	touched := c.paths(ctx, turn.Base, c.tree)
	tips := foreignTips(heads, ownCommits(ctx, c.workspace, turn.Position, reflogLength(ctx, c.workspace)))
	for i, tip := range tips {
		from := turn.Position.Head
		if i > 0 {
			shared := gitLines(ctx, c.workspace, append([]string{"merge-base", tip}, tips[:i]...)...)
			if len(shared) == 0 {
				continue
			}
			from = shared[0]
		}
		before, err := c.workspace.Resolve(ctx, from)
		if err != nil {
			continue
		}
		if after, err := c.workspace.Resolve(ctx, tip); err == nil {
			moves = append(moves, machine.Moved{From: before, To: after, Only: touched, Tree: c.tree})
		}
	}
	if len(tips) > 0 {
		turn.Position.Head = tips[0]
	}
	return moves
}

// ownCommits maps the commits that were made since a position to their parents: those in this work tree's reflog,
// and those that were written since in another work tree of the repository.
func ownCommits(ctx context.Context, workspace *evidence.Workspace, since position, reflog int) map[string][]string {
	own := map[string][]string{}
	maps.Copy(own, since.Aside)
	unpushed := []string{"HEAD", "MERGE_HEAD", "--not", "--remotes", "FETCH_HEAD"}
	for _, commit := range listCommits(ctx, workspace, maxAge(since.Time), slices.Concat(unpushed, since.Known, strings.Fields(since.Head))) {
		// A rebase renews a commit, but not its author's date. Without a reflog, nothing tells whose a rebased commit is.
		if commit.written >= since.Time || reflog <= since.Reflog {
			own[commit.id] = commit.parents
		}
	}
	if reflog <= since.Reflog {
		return own
	}
	authored := map[string]bool{}
	entries := gitLines(ctx, workspace, "log", "--walk-reflogs", "--no-show-signature", "--max-count="+strconv.Itoa(reflog-since.Reflog), "--format=%H %P%x00%gs%x00%at %s", "HEAD")
	for _, entry := range slices.Backward(entries) {
		fields := strings.Split(entry, "\x00")
		if len(fields) != 3 {
			continue
		}
		ids, identity := strings.Fields(fields[0]), fields[2]
		action, outcome, _ := strings.Cut(fields[1], ": ")
		verb, _, _ := strings.Cut(action, " ")
		// A rebase keeps the date and subject, which tell the agent's commits from earlier ones.
		isRebased := strings.HasSuffix(action, "(pick)") || strings.HasSuffix(action, "(continue)")
		isRewritten := authored[identity] && strings.Contains(action, "(") && !strings.HasSuffix(action, "(start)")
		if slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, verb) || strings.HasPrefix(outcome, "Merge made by") || isRewritten {
			own[ids[0]], authored[identity] = ids[1:], true
		} else if isRebased && strings.HasPrefix(identity, strconv.FormatInt(since.Time, 10)+" ") {
			// Its date leaves open whether it is from before the position.
			delete(own, ids[0])
		}
	}
	return own
}

// foreignTips walks back from heads through the agent's commits, first parents first, to the commits that are not its own.
func foreignTips(heads []string, own map[string][]string) []string {
	var tips []string
	seen := map[string]bool{}
	var visit func(commits []string)
	visit = func(commits []string) {
		for _, commit := range commits {
			if seen[commit] {
				continue
			}
			seen[commit] = true
			if parents, isOwn := own[commit]; isOwn {
				visit(parents)
			} else {
				tips = append(tips, commit)
			}
		}
	}
	visit(heads)
	return tips
}
