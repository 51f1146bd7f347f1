package results

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/internal/lists"
)

// Probe asks about files of the checkout that the command runs in. The folder must be one that it can write.
func (inv *Invocation) Probe(folder string, files coverage.Spots) coverage.Probe {
	return coverage.Probe{Root: inv.place.realRoot, Folder: folder, Files: files}
}

// MeasuringPrefix is all that measuring may add to a command's line: before the value of a variable that the line sets.
const MeasuringPrefix = `"$FLOW_FIRST"`

// PreloadToMeasure has a script loaded into every process of its kind, if the gate may start a runner that it can measure.
func (inv *Invocation) PreloadToMeasure(p Preload, probe coverage.Probe) bool {
	runners := inv.Reaches(p.IsRunner)
	if len(runners) == 0 && !inv.Opaque || slices.ContainsFunc(runners, p.Refuses) {
		return false
	}
	switch folder := filepath.Join(probe.Folder, "path"); {
	case !inv.replaces(p.Variable):
	case len(runners) > 0 && inv.restoreIn(folder, p, lists.Map(runners, p.Through)):
		inv.FirstOnPath = append(inv.FirstOnPath, folder)
	case strings.HasPrefix(inv.Line, p.Variable+"=") && strings.Count(inv.Scripts, p.Variable) == 1 && !strings.Contains(inv.Line, "=~"):
		inv.Line = p.Variable + "=" + MeasuringPrefix + inv.Line[len(p.Variable)+1:]
		inv.Env = append(inv.Env, "FLOW_FIRST="+p.Value+p.Separator)
	default:
		return false
	}
	inv.extend(p.Variable, p.Value, p.Separator)
	return true
}
