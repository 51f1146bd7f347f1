package gates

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
	"time"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/scratch"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/plumbing"
)

const noIgnoredNeedsScope = "no-ignored-needs"

// mostIgnoredStudied bounds the walk through ignored folders that are no dependencies.
const mostIgnoredStudied = 2000

// findIgnoredNeeds lists the ignored files that the change refers to, or that a runner would pick up by itself.
func (j *judgement) findIgnoredNeeds(ctx context.Context) error {
	if !j.onDisk || len(j.facts.Gates) == 0 || len(j.changes) == 0 {
		return nil
	}
	// Looking costs a sweep of the work tree, and can show nothing new about passes that are all reused.
	var none bool
	trees := fmt.Sprint(j.base.ID, j.tree.ID, j.workspace.Root)
	if _, err := plumbing.Of(j.workspace.Store).Recall(ctx, noIgnoredNeedsScope, trees, &none); err != nil || none && len(j.pending) == 0 {
		return err
	}
	ignored, err := j.ignored()
	if err != nil {
		return err
	}
	var since time.Time
	studied := 0
	for _, entry := range ignored {
		// A folder with a cache's name is no cache if the change reaches into it.
		isCache := scratch.IsSupport(j.workspace.Root, entry)
		if isCache && (scratch.IsDependency(j.workspace.Root, entry) || !j.analysis.Refers(path.Base(entry))) || j.holdsStore(entry) {
			continue
		}
		_ = fs.WalkDir(os.DirFS(j.workspace.Root), strings.TrimSuffix(entry, "/"), func(file string, d fs.DirEntry, err error) error {
			if studied++; err != nil || studied > mostIgnoredStudied {
				return fs.SkipAll
			} else if d.IsDir() && file+"/" != entry && scratch.IsSupport(j.workspace.Root, file+"/") {
				return fs.SkipDir
			}
			info, err := d.Info()
			if err != nil || d.IsDir() {
				return nil
			}
			referred, pickedUp := j.refersTo(file), !isCache && isPickedUp(file, entry)
			if !referred && !pickedUp || j.isGenerated(file, info) {
				return nil
			}
			if since.IsZero() {
				since = j.baseTime(ctx)
			}
			if recent := !info.ModTime().Before(since) && !j.isBuildOutput(entry); recent || referred {
				j.facts.Ignored = append(j.facts.Ignored, verdict.IgnoredFile{Path: file, Recent: recent})
			}
			return nil
		})
	}
	return plumbing.Of(j.workspace.Store).Remember(ctx, noIgnoredNeedsScope, trees, len(j.facts.Ignored) == 0)
}

// isBuildOutput reports whether an ignored folder is where a package's build script would write.
func (j *judgement) isBuildOutput(ignored string) bool {
	manifest := j.tree.Text(path.Join(ignored, "..", "package.json"))
	return slices.Contains([]string{"dist", "build", "out", "lib"}, path.Base(ignored)) && strings.Contains(manifest, `"build"`)
}

func (j *judgement) holdsStore(ignored string) bool {
	inside, _ := filepath.Rel(filepath.Join(j.workspace.Root, ignored), j.workspace.Home)
	return filepath.IsLocal(inside)
}

func (j *judgement) refersTo(file string) bool {
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	// Modules are imported without their extension, and packages by their folder.
	if stem == "index" || stem == "__init__" || stem == "mod" || path.Ext(name) == ".go" && path.Dir(file) != "." {
		stem = path.Base(path.Dir(file))
	}
	asModule := source.LanguageOf(file) != source.Unknown && len(stem) > 2
	return j.changed(file) || j.analysis.Refers(name) || asModule && j.analysis.Refers(stem)
}

func isPickedUp(file, ignoredEntry string) bool {
	role := change.RoleOf(file)
	return file == ignoredEntry && (role == change.Test || role == change.Setting || path.Ext(file) == ".go") ||
		path.Base(file) == "conftest.py" || role == change.Setting && strings.HasPrefix(file, ".cargo/")
}

func (j *judgement) isGenerated(file string, info fs.FileInfo) bool {
	const largestRead = 1 << 20
	if info.Size() > largestRead || !info.Mode().IsRegular() {
		return false
	}
	content, _ := os.ReadFile(filepath.Join(j.workspace.Root, file))
	return change.IsGenerated(string(content))
}

// baseTime is when the base was taken, or else committed.
func (j *judgement) baseTime(ctx context.Context) time.Time {
	if start, _ := j.recallStart(ctx); !start.At.IsZero() {
		return start.At
	}
	for _, revision := range []string{cmp.Or(j.request.Base, "HEAD"), "HEAD"} {
		out, _ := plumbing.Of(j.workspace).Git(ctx, "show", "--no-patch", "--no-show-signature", "--format=%cI", "--end-of-options", revision+"^{commit}")
		if at, err := time.Parse(time.RFC3339, strings.TrimSpace(string(out))); err == nil {
			return at
		}
	}
	return time.Unix(1, 0)
}
