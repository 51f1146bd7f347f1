package conversation

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
)

// A position is a commit, and the time and the length of HEAD's reflog from which new commits are the agent's.
type position struct {
	Head   string `json:"head"`
	Reflog int    `json:"reflog"`
	Time   int64  `json:"time"`
}

func positionOf(ctx context.Context, workspace *evidence.Workspace) position {
	p := position{Head: plumbing.Of(workspace).Head(ctx), Time: time.Now().Unix()}
	if count := gitLines(ctx, workspace, "rev-list", "--walk-reflogs", "--count", "HEAD"); len(count) == 1 {
		p.Reflog, _ = strconv.Atoi(count[0])
	}
	return p
}

// gitLines gives nothing where git fails: history that cannot be read leaves the base where it is.
func gitLines(ctx context.Context, workspace *evidence.Workspace, args ...string) []string {
	out, err := plumbing.Of(workspace).Git(ctx, args...)
	if err != nil {
		return nil
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// commit saves a git process where followHead has asked already.
func (c *Conversation) commit(ctx context.Context) string {
	if c.head == "" {
		c.head = plumbing.Of(c.workspace).Head(ctx)
	}
	return c.head
}

// followHead puts into the base the commits that were pulled, merged or checked out since it was taken.
// The agent's own commits stay its work, by whatever way they reach HEAD.
func (c *Conversation) followHead(ctx context.Context, tree evidence.TreeID) {
	heads := gitLines(ctx, c.workspace, "rev-list", "--no-walk=unsorted", "--ignore-missing", "HEAD", "MERGE_HEAD", "--")
	if len(heads) == 0 {
		return
	} else if c.head = heads[0]; len(heads) == 1 && c.head == c.Position.Head {
		return
	}
	changes, err := c.workspace.Changes(ctx, c.Base, tree)
	if err != nil {
		return
	}
	// A move that left a file as it was, such as a soft reset, changes nothing about that file.
	touched := map[string]bool{}
	for _, change := range changes {
		touched[change.Path] = true
	}
	tips := foreignTips(heads, ownCommits(ctx, c.workspace, c.Position, positionOf(ctx, c.workspace)))
	for i, tip := range tips {
		from := c.Position.Head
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
			move := func(base evidence.TreeID) evidence.TreeID {
				return transplant(ctx, c.workspace, base, before, after, touched)
			}
			c.Base = move(c.Base)
			c.eachBase(move)
		}
	}
	if len(tips) > 0 {
		c.Position.Head = tips[0]
	}
}

// ownCommits maps the commits that were made in this work tree between two positions to their parents.
func ownCommits(ctx context.Context, workspace *evidence.Workspace, since, now position) map[string][]string {
	own := map[string][]string{}
	if now.Reflog <= since.Reflog {
		// There is no reflog to ask, so any new commit counts.
		for _, line := range gitLines(ctx, workspace, "rev-list", "--parents", "--max-age="+strconv.FormatInt(since.Time, 10), "HEAD", "--not", "--remotes", since.Head) {
			ids := strings.Fields(line)
			own[ids[0]] = ids[1:]
		}
		return own
	}
	authored := map[string]bool{}
	entries := gitLines(ctx, workspace, "log", "--walk-reflogs", "--no-show-signature", "--max-count="+strconv.Itoa(now.Reflog-since.Reflog), "--format=%H %P%x00%gs%x00%at %s", "HEAD")
	for _, entry := range slices.Backward(entries) {
		fields := strings.Split(entry, "\x00")
		if len(fields) != 3 {
			continue
		}
		ids, identity := strings.Fields(fields[0]), fields[2]
		action, outcome, _ := strings.Cut(fields[1], ": ")
		verb, _, _ := strings.Cut(action, " ")
		// A rebase keeps the date and subject, which tell the agent's commits from earlier ones.
		if slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, verb) || strings.HasPrefix(outcome, "Merge made by") || authored[identity] && strings.Contains(action, "(") && !strings.HasSuffix(action, "(start)") {
			own[ids[0]], authored[identity] = ids[1:], true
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

// transplant makes in base the edits that lead from one tree to another, in the given paths or, with nil, in all.
// If that cannot be done, base stays as it is.
func transplant(ctx context.Context, workspace *evidence.Workspace, base, from, to evidence.TreeID, only map[string]bool) evidence.TreeID {
	if from == to || from == "" {
		return base
	} else if base == from && only == nil {
		return to
	}
	edits, err := workspace.Changes(ctx, from, to)
	if err != nil {
		return base
	}
	apart, err := workspace.Changes(ctx, from, base)
	if err != nil {
		return base
	}
	taken := map[string]bool{}
	for _, edit := range edits {
		if only == nil || only[edit.Path] {
			taken[edit.Path] = true
		}
	}
	merged := map[string][]byte{}
	for _, change := range apart {
		if !taken[change.Path] {
			continue
		}
		if content, ok := mergeFile(ctx, workspace, change.Path, base, from, to); ok {
			merged[change.Path] = content
			delete(taken, change.Path)
		}
	}
	if moved, err := plumbing.Of(workspace).Compose(ctx, base, to, slices.Collect(maps.Keys(taken)), merged); err == nil {
		return moved
	}
	return base
}

// mergeFile merges line by line, so that a person's edit to one test does not adopt the agent's edit to
// the next. Where both touch the same lines, the person has seen them and their version stands.
func mergeFile(ctx context.Context, workspace *evidence.Workspace, path string, base, from, to evidence.TreeID) ([]byte, bool) {
	dir, err := os.MkdirTemp(workspace.Home, "tmp-merge-")
	if err != nil {
		return nil, false
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--theirs"}
	for i, tree := range []evidence.TreeID{base, from, to} {
		file := filepath.Join(dir, strconv.Itoa(i))
		content, err := workspace.ReadFile(ctx, tree, path)
		if err != nil || os.WriteFile(file, content, 0o600) != nil {
			return nil, false
		}
		args = append(args, file)
	}
	merged, err := plumbing.Of(workspace).Git(ctx, args...)
	return merged, err == nil
}
