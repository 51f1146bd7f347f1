package coverage

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
)

// Judge says which statements some blocks show to have run. One that is in no block is inert.
func Judge(spots []Spot, blocks []Block) (found facts.FileCoverage) {
	const longest = 100_000
	byLine := map[int][]Block{}
	for _, b := range blocks {
		for line := b.Line; line <= b.EndLine && line-b.Line < longest; line++ {
			byLine[line] = append(byLine[line], b)
		}
	}
	for _, spot := range spots {
		holding := slices.DeleteFunc(slices.Clone(byLine[spot.Line]), func(b Block) bool {
			return b.Line == spot.Line && b.Column > spot.Column || b.EndLine == spot.Line && b.EndColumn <= spot.Column
		})
		// A tool that goes by lines may list a statement at a later one.
		for i := 0; len(holding) == 0 && i < len(spot.Lines); i++ {
			if spot.Lines[i] > spot.Line {
				holding = byLine[spot.Lines[i]]
			}
		}
		switch {
		case len(holding) == 0:
			found.Inert = append(found.Inert, spot.Line)
		case slices.ContainsFunc(holding, func(b Block) bool { return b.Ran }):
			found.Ran = append(found.Ran, spot.Line)
		default:
			found.Unrun = append(found.Unrun, spot.Line)
		}
	}
	return found
}

// Blocks finds a file in a report, which may name it from another folder or machine, or by its package.
// dir is where the tool ran, and paths are all of the tree's. It reports whether the file is listed.
func (r Report) Blocks(file, dir string, paths []string) (blocks []Block, listed bool) {
	namesakes := slices.DeleteFunc(slices.Clone(paths), func(other string) bool { return other == file || path.Base(other) != path.Base(file) })
	best := 1
	for name, its := range r {
		name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
		score := fit(name, file, dir)
		if score < best || slices.ContainsFunc(namesakes, func(other string) bool { return fit(name, other, dir) >= score }) {
			continue
		} else if score > best {
			best, blocks = score, nil
		}
		blocks, listed = append(blocks, its...), true
	}
	return blocks, listed
}

// fit is zero unless one path ends with the other.
func fit(name, file, dir string) int {
	const exact = 1 << 20
	inDir := strings.TrimPrefix(file, dir+"/")
	switch {
	case path.Join(dir, name) == file:
		return exact + 1
	case name == file:
		return exact
	case strings.HasSuffix(name, "/"+file):
		return 2 * len(file)
	case strings.HasSuffix(name, "/"+inDir):
		return 2*len(inDir) + 1
	case strings.HasSuffix(file, "/"+name):
		return 2 * len(name)
	}
	return 0
}
