package gittree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
)

// A Filter keeps files out of snapshots that git no longer ignores, so that their content is never stored.
type Filter struct {
	// key names the filter in the stat cache. It withholds nothing from the tree base.
	// The one that a work tree is opened with has no key, and takes any cache.
	key, base string
	// pick chooses among a repository's untracked and tracked paths.
	pick     func(ctx context.Context, r *Repo, untracked, tracked []string) ([]string, error)
	withheld atomic.Pointer[[]string]
}

// Filtered returns the same work tree, with a filter on its snapshots.
func (r *Repo) Filtered(filter *Filter) *Repo {
	return &Repo{Root: r.Root, GitDir: r.GitDir, CommonDir: r.CommonDir, Format: r.Format, private: r.private, filter: filter}
}

// Withheld lists what the latest snapshot left out although git does not ignore it. Folders have a closing slash.
func (r *Repo) Withheld() []string {
	if r.filter == nil || r.filter.withheld.Load() == nil {
		return nil
	}
	return *r.filter.withheld.Load()
}

// IgnoredAtStart withholds the files of an inventory that was taken with base, wherever they are now.
// Paths that base has always count.
func (r *Repo) IgnoredAtStart(base string, load func() ([]inventory.Item, error)) *Filter {
	pick := func(ctx context.Context, inner *Repo, untracked, tracked []string) ([]string, error) {
		items, err := load()
		if err != nil || !slices.ContainsFunc(items, inventory.Item.Opaque) {
			return nil, err
		}
		inBase := map[string]bool{}
		if tree := inner.treeWithin(ctx, base); tree != "" {
			// An inner repository that was made anew lacks that tree, and then all of its files are new.
			entries, err := inner.List(ctx, tree)
			if err != nil && inner.outer == nil {
				return nil, err
			}
			for _, entry := range entries {
				inBase[entry.Path] = true
			}
		}
		added := lists.Filter(slices.Concat(untracked, tracked), func(file string) bool { return !inBase[strings.TrimSuffix(file, "/")] })
		return r.among(ctx, inner, base, items, added), nil
	}
	return &Filter{key: "start " + base, base: base, pick: pick}
}

// among picks the files of a repository that an inventory has, or that are copies of one which is no longer as it was.
func (r *Repo) among(ctx context.Context, inner *Repo, base string, items []inventory.Item, files []string) []string {
	index := inventory.NewIndex(r.Root, items)
	prefix, _ := disk.Inside(r.Root, inner.Root)
	isCopy := func(o inventory.Overlap) bool { return o.Copy && !inner.hasMost(ctx, base, o.Lines) }
	return lists.Filter(files, func(file string) bool {
		file = strings.TrimPrefix(filepath.ToSlash(prefix)+"/"+file, "./")
		return index.Ignored(file) || slices.ContainsFunc(index.Overlaps(file), isCopy)
	})
}

// hasMost reports whether base has most of some lines. Then they may as well come from there, as those of a build's output do.
func (r *Repo) hasMost(ctx context.Context, base string, lines []string) bool {
	// Status 1 means that no line matches.
	out, _ := r.git(ctx, nil, []byte(strings.Join(lines, "\n")),
		"grep", "-h", "--text", "--fixed-strings", "-f", "-", r.treeWithin(ctx, base), "--")
	found := string(out)
	return 2*len(lists.Filter(lines, func(line string) bool { return strings.Contains(found, line) })) > len(lines)
}

// treeWithin returns what a tree of the outermost repository has for this one, or "".
func (r *Repo) treeWithin(ctx context.Context, tree string) string {
	if r.outer == nil {
		return tree
	} else if tree = r.outer.treeWithin(ctx, tree); tree == "" {
		return ""
	}
	name, _ := disk.Inside(r.outer.Root, r.Root)
	id, _ := r.outer.line(ctx, nil, nil, "rev-parse", "--verify", "--quiet", tree+":"+filepath.ToSlash(name))
	return id
}

// IgnoredByRevision is for work whose start flow has not seen. It withholds the untracked files that a revision's
// .gitignore files would ignore, or that [Repo.NoteIgnored] was told of, unless a `!` rule now names them or
// isWork says that they belong to the change.
func IgnoredByRevision(revision string, isWork func(path string) bool) *Filter {
	pick := func(ctx context.Context, r *Repo, untracked, _ []string) ([]string, error) {
		if r.outer != nil || len(untracked) == 0 {
			return nil, nil
		}
		// A revision that names nothing is for the caller to report.
		const rules = ":(glob)**/.gitignore"
		changed, _ := r.Git(ctx, "diff-index", "--name-only", "--diff-filter=MDT", "--end-of-options", revision, "--", rules)
		exposed, err := r.ignoredEarlier(ctx, r, untracked, nil)
		if err == nil && len(changed) > 0 {
			var more []string
			more, err = r.IgnoredIn(ctx, revision, untracked)
			exposed = slices.Compact(slices.Sorted(slices.Values(append(exposed, more...))))
		}
		if len(exposed) == 0 {
			return nil, err
		}
		now := r.ignoreRules(ctx, r.Root, exposed)
		return lists.Filter(exposed, func(file string) bool { return now[file] == "" && !isWork(strings.TrimSuffix(file, "/")) }), err
	}
	return &Filter{key: "revision " + revision, pick: pick}
}

// IgnoredIn returns the paths that a revision's .gitignore files would ignore.
func (r *Repo) IgnoredIn(ctx context.Context, revision string, paths []string) ([]string, error) {
	dir, err := os.MkdirTemp(r.private, "tmp-rules-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := r.writeIgnoreFiles(ctx, revision, dir); err != nil {
		return nil, err
	}
	rules := r.ignoreRules(ctx, dir, paths)
	return lists.Filter(paths, func(file string) bool { return rules[file] != "" && rules[file][0] != '!' }), nil
}

func (r *Repo) writeIgnoreFiles(ctx context.Context, revision, dir string) error {
	entries, err := r.List(ctx, revision)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if path.Base(entry.Path) != ".gitignore" || !filepath.IsLocal(entry.Path) || entry.Mode == submoduleMode {
			continue
		} else if rules, err := r.Git(ctx, "cat-file", "blob", entry.ID); err != nil {
			return err
		} else if err := disk.Write(filepath.Join(dir, entry.Path), rules, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// ignoreRules gives the rule that decides each path, by the .gitignore files below dir.
func (r *Repo) ignoreRules(ctx context.Context, dir string, paths []string) map[string]string {
	// Status 1 means that no rule matches. The ./ keeps a name from being read as a pathspec's magic.
	names := nulJoined(lists.Map(paths, func(p string) string { return "./" + p }))
	out, _ := r.git(ctx, []string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + dir}, names,
		"-C", dir, "check-ignore", "--no-index", "--verbose", "-z", "--stdin")
	rules := map[string]string{}
	for answer := range slices.Chunk(strings.Split(string(out), "\x00"), 4) {
		if len(answer) == 4 {
			rules[strings.TrimPrefix(answer[3], "./")] = answer[2]
		}
	}
	return rules
}

// withhold takes what the filter picks out of a listing of `git ls-files -v --stage --others`.
func (r *Repo) withhold(ctx context.Context, listing []string) (kept, withheld []string, err error) {
	if r.filter == nil {
		return listing, nil, nil
	}
	var untracked, tracked []string
	for _, entry := range listing {
		if entry[0] == '?' {
			untracked = append(untracked, pathOf(entry))
		} else if strings.HasPrefix(entry[2:], submoduleMode) {
			tracked = append(tracked, pathOf(entry)+"/")
		} else {
			tracked = append(tracked, pathOf(entry))
		}
	}
	if withheld, err = r.filter.pick(ctx, r, untracked, tracked); err != nil || len(withheld) == 0 {
		return listing, nil, err
	}
	out := map[string]bool{}
	for i, file := range withheld {
		withheld[i] = strings.TrimSuffix(file, "/")
		out[withheld[i]] = true
	}
	return lists.Filter(listing, func(entry string) bool { return !out[strings.TrimSuffix(pathOf(entry), "/")] }), withheld, nil
}

// noteWithheld names a folder in place of its files where nothing in it counts.
func (r *Repo) noteWithheld(plan snapshotPlan) {
	if r.filter == nil || r.outer != nil {
		return
	}
	var names []string
	if len(plan.withheld) > 0 {
		counts := map[string]bool{".": true}
		for _, entry := range plan.listing {
			for dir := path.Dir(pathOf(entry)); !counts[dir]; dir = path.Dir(dir) {
				counts[dir] = true
			}
		}
		for _, name := range plan.withheld {
			for dir := path.Dir(name); !counts[dir]; dir = path.Dir(dir) {
				name = dir + "/"
			}
			names = append(names, name)
		}
		names = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	r.filter.withheld.Store(&names)
}
