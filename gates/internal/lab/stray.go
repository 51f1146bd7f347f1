package lab

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/lists"
)

// mostWatched bounds the files that watchStrayReads looks at.
const mostWatched = 200

// watchStrayReads proves that a run is of the copy's tree. The function that it returns names a source file which differs
// between the two places, and which was read from the work tree and never from the copy. It gives "" if there is none.
func (l *Lab) watchStrayReads(ctx context.Context, tree evidence.TreeID) (func() string, error) {
	changes, err := l.workspace.Changes(ctx, l.c.Tree.ID, tree)
	changes = lists.Filter(changes, func(c evidence.Change) bool { return !c.Added && !c.Deleted && all.Changes().IsCode(c.Path) })
	if changes = changes[:min(len(changes), mostWatched)]; len(changes) == 0 {
		return func() string { return "" }, err
	}
	// A program may open only the compiled form, such as __pycache__/app.cpython-311.pyc for app.py.
	compiled := all.Footprint().Compiled.List()
	var folders []string
	for _, change := range changes {
		for _, inner := range append([]string{"."}, compiled...) {
			folder := filepath.Join(path.Dir(change.Path), inner)
			folders = append(folders, filepath.Join(l.workspace.Root, folder), filepath.Join(l.copy.Dir, folder))
		}
	}
	stop := watchOpens(folders)
	return func() string {
		opened := stop()
		wasRead := func(file string) bool {
			stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) + "."
			return slices.Contains(opened, file) || slices.ContainsFunc(compiled, func(inner string) bool {
				prefix := filepath.Join(filepath.Dir(file), inner, stem)
				return slices.ContainsFunc(opened, func(name string) bool { return strings.HasPrefix(name, prefix) })
			})
		}
		for _, change := range changes {
			if wasRead(filepath.Join(l.workspace.Root, change.Path)) && !wasRead(filepath.Join(l.copy.Dir, change.Path)) {
				return change.Path
			}
		}
		return ""
	}, nil
}
