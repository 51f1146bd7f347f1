package cmake

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/eco"
)

func cacheEnv(p *eco.Place) ([]string, error) {
	if p.IsCopy() {
		return p.Redirect("CCACHE_DIR", "SCCACHE_DIR"), nil
	}
	for _, folder := range []string{ownFolder, hiddenFolder} {
		if strings.Contains(p.Line, "cmake -S . -B "+folder+" ") {
			return nil, removeStaleObjects(p, filepath.Join(p.Root, p.Dir(), folder))
		}
	}
	return nil, nil
}

// removeStaleObjects takes from flow's own build folder what was compiled before a file changed behind an older time.
func removeStaleObjects(p *eco.Place, folder string) error {
	var edits []eco.Edit
	for _, file := range p.Files(func(string) bool { return true }) {
		if edit := p.LastEdit(file); edit.Actual.After(edit.Claimed) {
			edits = append(edits, edit)
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return filepath.WalkDir(folder, func(file string, _ fs.DirEntry, _ error) error {
		if !slices.Contains([]string{".o", ".obj", ".gch", ".pch"}, filepath.Ext(file)) {
			return nil
		}
		if built := eco.Written(file); slices.ContainsFunc(edits, func(e eco.Edit) bool { return e.Hides(built) }) {
			return os.Remove(file)
		}
		return nil
	})
}
