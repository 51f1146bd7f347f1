package conversation

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// setAside finds, at a prompt, the commits that an agent or its helpers have left on other branches.
// Without it, a later turn that merges them would pass for one that pulls somebody else's work.
func (c *conversation) setAside(ctx context.Context, last stored) map[string][]string {
	tips := slices.Concat(c.unjudgedBranches(ctx, last), slices.Collect(maps.Keys(last.Position.Aside)))
	if len(tips) == 0 {
		return nil
	}
	known := slices.Concat([]string{"--not", "--remotes", "HEAD"}, last.Position.Known, strings.Fields(last.Position.Head))
	if last.IsOver() {
		// The person may have left the branch on which the last stop was judged.
		known = append(known, gitLines(ctx, c.workspace, "rev-parse", "--verify", "--quiet", fmt.Sprintf("HEAD@{%d}", last.Active.Unix()))...)
	}
	aside := map[string][]string{}
	add := func(isOwn func(listedCommit) bool, revisions []string) {
		for _, commit := range lists.Filter(listCommits(ctx, c.workspace, "--max-count=200", revisions), isOwn) {
			aside[commit.id] = commit.parents
		}
	}
	add(func(commit listedCommit) bool { return commit.written >= last.Position.Time }, slices.Concat(tips, known))
	if len(last.Position.Aside) > 0 {
		add(func(commit listedCommit) bool { return last.Position.Aside[commit.id] != nil }, slices.Concat(tips, known[:3]))
	}
	return aside
}

// unjudgedBranches lists those that were last written while the agent was at work, unless they are another work tree's to answer for.
func (c *conversation) unjudgedBranches(ctx context.Context, last stored) (refs []string) {
	if last.Outset.At.IsZero() {
		return nil
	}
	until := last.Active
	if !last.OnlyThePersonEdits() {
		until = last.quietSince()
	}
	// The files' times spare most prompts a git process, and are finer than a commit's.
	common := plumbing.Of(c.workspace).CommonDir
	_ = filepath.WalkDir(filepath.Join(common, "refs", "heads"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(last.Outset.At) && info.ModTime().Before(until) {
			name, _ := filepath.Rel(common, path)
			refs = append(refs, filepath.ToSlash(name))
		}
		return nil
	})
	if len(refs) == 0 {
		return nil
	}
	for _, tree := range listWorkTrees(ctx, c.workspace) {
		if tree.root != c.workspace.Root && c.answersForItself(ctx, tree, last.Outset) {
			refs = slices.DeleteFunc(refs, func(ref string) bool { return ref == "refs/heads/"+tree.branch })
		}
	}
	return refs
}

// answersForItself reports whether a work tree is a person's or another conversation's, or has been judged.
func (c *conversation) answersForItself(ctx context.Context, tree workTree, o outset) bool {
	key, _, _ := holders.Get(ctx, c.workspace.Store, tree.root)
	if key != keyOf(tree.root, c.Event) {
		return key != "" || o.Heads[tree.root] != ""
	}
	there, _ := load(ctx, c.workspace.Store, key)
	return there.IsOver()
}
