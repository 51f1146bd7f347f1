package eco

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/source"
)

// Owns reports whether a file is in one of the ecosystem's languages.
func (e Ecosystem) Owns(file string) bool {
	return source.Of(e.Checks.Languages, file) != source.Unknown
}

// Measure has a command note which statements it runs, with each ecosystem that can. The probes are made in folder.
func (set Set) Measure(inv *results.Invocation, folder string, spots coverage.Spots) (probes []coverage.Probe) {
	for i, e := range set {
		own := maps.Clone(spots)
		maps.DeleteFunc(own, func(file string, _ []coverage.Spot) bool { return !e.Owns(file) })
		if len(own) == 0 || e.Results.Measure == nil {
			continue
		}
		if probe := inv.Probe(filepath.Join(folder, strconv.Itoa(i)), own); probe.Save() == nil && e.Results.Measure(inv, probe) {
			probes = append(probes, probe)
		}
	}
	return probes
}

// OwnerOf gives the ecosystem of a file, which has no name if there is none.
func (set Set) OwnerOf(file string) Ecosystem {
	if at := slices.IndexFunc(set, func(e Ecosystem) bool { return e.Owns(file) }); at >= 0 {
		return set[at]
	}
	return Ecosystem{}
}

// IsOtherProgram reports whether a file is code in a language that has no ecosystem.
func IsOtherProgram(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	return otherCode.Has(extension) || extension == ".sql"
}

// OwnerOfRunner gives the ecosystem whose languages a runner tests, which has no name if it may test any.
func (set Set) OwnerOfRunner(runner string) Ecosystem {
	for _, e := range set {
		if results.HasAnyPrefix(runner, e.Checks.Runners...) {
			return e
		}
	}
	return Ecosystem{}
}
