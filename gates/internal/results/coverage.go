package results

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/disk"
)

// ExpectCoverage is called before the run, to tell the coverage files that it writes from older ones.
func (inv *Invocation) ExpectCoverage(set Set) {
	inv.coverageGlobs = []string{inv.Gate.Coverage}
	if inv.Gate.Coverage == "" {
		inv.coverageGlobs = nil
		for _, e := range set.Ecosystems {
			inv.coverageGlobs = append(inv.coverageGlobs, e.OwnCoverage.List()...)
		}
	}
	inv.earlierCoverage = inv.stamps(inv.coverageGlobs)
}

// ReadCoverage reads those files. Only of a file that the gate names does it say why it shows nothing. paths are the tree's.
func (inv *Invocation) ReadCoverage(spots coverage.Spots, paths func() []string) facts.Coverage {
	found := facts.Coverage{}
	if len(inv.coverageGlobs) == 0 {
		return found
	}
	report, problem := inv.writtenCoverage()
	for file := range spots {
		var blocks []coverage.Block
		listed := false
		if len(report) > 0 {
			blocks, listed = report.Blocks(file, inv.Dir(), paths())
		}
		if listed {
			found[file] = coverage.Judge(spots[file], blocks)
		} else if inv.Gate.Coverage != "" && problem != "" {
			found[file] = facts.FileCoverage{Doubt: problem, IsFinal: true}
		} else if inv.Gate.Coverage != "" {
			found[file] = facts.FileCoverage{Doubt: inv.Gate.Coverage + " does not list it", IsFinal: true}
		}
	}
	return found
}

func (inv *Invocation) writtenCoverage() (_ coverage.Report, problem string) {
	all, now := coverage.Report{}, inv.stamps(inv.coverageGlobs)
	if problem = "the gate wrote no " + inv.Gate.Coverage; len(now) > 0 {
		problem = inv.Gate.Coverage + " is stale: this run of the gate did not write it"
	}
	for _, file := range slices.Sorted(maps.Keys(now)) {
		if now[file] == inv.earlierCoverage[file] {
			continue
		}
		report, err := coverage.ReadReport(file)
		if name, _ := disk.Inside(inv.place.Root, file); err != nil {
			return nil, fmt.Sprintf("%s cannot be read: %v", filepath.ToSlash(name), err)
		}
		for name, blocks := range report {
			if inside, ok := disk.Inside(inv.place.realRoot, name); ok && filepath.IsAbs(name) {
				name, _ = filepath.Rel(inv.Dir(), inside)
			}
			all[name] = append(all[name], blocks...)
		}
		problem = ""
	}
	return all, problem
}
