package work

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
)

// needsNoIgnored holds, for a pair of trees, the set-up with which IgnoredNeeds found nothing.
const needsNoIgnored = memo.Table[string]("no-ignored-needs/2")

// mostIgnoredStudied bounds the walk through ignored folders that are no dependencies.
const mostIgnoredStudied = 2000

// IgnoredNeeds lists the ignored files that the change refers to, or that a runner would pick up by itself.
// The work began at the time that began gives, or else when the base was committed.
func (c *Case) IgnoredNeeds(ctx context.Context, setup string, allReused bool, began func() time.Time) ([]facts.IgnoredFile, error) {
	if !c.OnDisk && !c.Input.InCopy || len(c.Gates) == 0 || len(c.Changes) == 0 {
		return nil, nil
	}
	// Looking costs a sweep of the work tree, and can show nothing new about passes that are all reused.
	trees := fmt.Sprint(c.Base.ID, c.Tree.ID, c.Workspace.Root)
	if with, _, err := needsNoIgnored.Get(ctx, c.Workspace.Store, trees); err != nil || with == setup && allReused {
		return nil, err
	}
	ignored, err := c.Ignored()
	if err != nil {
		return nil, err
	}
	var needs []facts.IgnoredFile
	since, studied := sync.OnceValue(func() time.Time { return c.baseTime(ctx, began()) }), 0
	withheld := plumbing.Of(c.Workspace).Withheld()
	for _, entry := range ignored {
		_, isWithheld := slices.BinarySearch(withheld, entry)
		// A folder with a cache's name is no cache if the change reaches into it.
		isCache := IsSupport(c.Workspace.Root, entry)
		if isCache && (isDependency(c.Workspace.Root, entry) || !c.Diff.Refers(path.Base(entry))) || c.HoldsStore(entry) {
			continue
		}
		_ = fs.WalkDir(os.DirFS(c.Workspace.Root), strings.TrimSuffix(entry, "/"), func(file string, d fs.DirEntry, err error) error {
			if studied++; err != nil || studied > mostIgnoredStudied {
				return fs.SkipAll
			} else if d.IsDir() && file+"/" != entry && IsSupport(c.Workspace.Root, file+"/") {
				return fs.SkipDir
			}
			info, err := d.Info()
			if err != nil || d.IsDir() {
				return nil
			}
			referred, pickedUp := c.refersTo(file), !isCache && isPickedUp(file, entry)
			if !referred && !pickedUp || c.isGenerated(file, info) {
				return nil
			}
			if recent := !info.ModTime().Before(since()) && !c.isBuildOutput(entry); isWithheld {
				// The next commit will have the file, so all that is in doubt is an edit to it, which no tree shows.
				if recent && !c.guessesStart() {
					needs = append(needs, facts.IgnoredFile{Path: file})
				}
			} else if recent || referred {
				needs = append(needs, facts.IgnoredFile{Path: file, Recent: recent})
			}
			return nil
		})
	}
	if len(needs) > 0 {
		setup = ""
	}
	return needs, needsNoIgnored.Put(ctx, c.Workspace.Store, trees, setup)
}

// isBuildOutput reports whether an ignored folder is where a package's build script would write.
func (c *Case) isBuildOutput(ignored string) bool {
	manifest := c.Tree.Text(path.Join(ignored, "..", "package.json"))
	return slices.Contains([]string{"dist", "build", "out", "lib"}, path.Base(ignored)) && strings.Contains(manifest, `"build"`)
}

// HoldsStore reports whether flow's own store lies in an ignored path.
func (c *Case) HoldsStore(ignored string) bool {
	_, inside := disk.Inside(filepath.Join(c.Workspace.Root, ignored), c.Workspace.Home)
	return inside
}

func (c *Case) refersTo(file string) bool {
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	// Modules are imported without their extension, and packages by their folder.
	if stem == "index" || stem == "__init__" || stem == "mod" || path.Ext(name) == ".go" && path.Dir(file) != "." {
		stem = path.Base(path.Dir(file))
	}
	asModule := all.Changes().IsCode(file) && len(stem) > 2
	return c.changed(file) || c.Diff.Refers(name) || asModule && c.Diff.Refers(stem)
}

func isPickedUp(file, ignoredEntry string) bool {
	role := all.Changes().RoleOf(file)
	return file == ignoredEntry && (role == change.Test || role == change.Setting || path.Ext(file) == ".go") ||
		config.Match(all.Footprint().PickedUp.List(), file)
}

func (c *Case) isGenerated(file string, info fs.FileInfo) bool {
	const largestRead = 1 << 20
	if info.Size() > largestRead || !info.Mode().IsRegular() {
		return false
	}
	content, _ := os.ReadFile(filepath.Join(c.Workspace.Root, file))
	return change.IsGenerated(string(content))
}

// baseTime is when the base was taken, or else committed.
func (w *Work) baseTime(ctx context.Context, began time.Time) time.Time {
	if !began.IsZero() {
		return began
	}
	for _, revision := range []string{cmp.Or(w.Input.Base, "HEAD"), "HEAD"} {
		out, _ := plumbing.Of(w.Workspace).Git(ctx, "show", "--no-patch", "--no-show-signature", "--format=%cI", "--end-of-options", revision+"^{commit}")
		if at, err := time.Parse(time.RFC3339, strings.TrimSpace(string(out))); err == nil {
			return at
		}
	}
	return time.Unix(1, 0)
}
