package results

import (
	"path/filepath"
	"slices"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/internal/lists"
)

// Probe asks about files of the checkout that the command runs in. The folder must be one that it can write.
func (inv *Invocation) Probe(folder string, files coverage.Spots) coverage.Probe {
	return coverage.Probe{Root: inv.place.realRoot, Folder: folder, Files: files}
}

// PreloadToMeasure has a script loaded into every process of its kind, if the gate may start a runner that it can measure.
// Unlike [Invocation.Preload] it leaves the command's line as it is.
func (inv *Invocation) PreloadToMeasure(p Preload, probe coverage.Probe) bool {
	runners := inv.Reaches(p.IsRunner)
	if len(runners) == 0 && !inv.Opaque || slices.ContainsFunc(runners, p.Refuses) {
		return false
	}
	if folder := filepath.Join(probe.Folder, "path"); inv.replaces(p.Variable) {
		if len(runners) == 0 || !inv.restoreIn(folder, p, lists.Map(runners, p.Through)) {
			return false
		}
		inv.FirstOnPath = append(inv.FirstOnPath, folder)
	}
	inv.extend(p.Variable, p.Value, p.Separator)
	return true
}
