package inventory

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Only so much is summed up, since every prompt waits for it.
const (
	mostSummedFiles = 100
	mostSummedBytes = 64 << 10
	mostSummedLines = 64
	// shortestLine keeps out lines such as a closing brace, which any file may have.
	shortestLine = 6
	// sumLength is in hex digits: enough to know a line again, and too few to tell what it was.
	sumLength = 6
)

// SumUp fills in Lines for the first small files among items.
func SumUp(root string, items []Item) {
	for i, left := 0, mostSummedFiles; i < len(items) && left > 0; i++ {
		if item := &items[i]; item.Mode.IsRegular() && item.Size <= mostSummedBytes {
			item.Lines, left = sumsOf(root, *item), left-1
		}
	}
}

func sumsOf(root string, item Item) (sums string) {
	lines := linesOf(root, item)
	for _, line := range lines[:min(len(lines), mostSummedLines)] {
		sums += sumOf(line)
	}
	return sums
}

func sumOf(line string) string {
	sum := sha256.Sum256([]byte(line))
	return fmt.Sprintf("%x", sum[:sumLength/2])
}

func linesOf(root string, item Item) (lines []string) {
	text, _ := os.ReadFile(filepath.Join(root, string(item.Path)))
	seen := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !seen[line] {
			seen[line], lines = true, append(lines, line)
		}
	}
	return lines
}

// An Overlap is what a file has in common with an ignored one that has been changed, or is gone from its place.
type Overlap struct {
	With  Item
	Lines []string
	// Copy says that the file has all the lines of a changed one, or most of one that is gone.
	Copy bool
}

// Overlaps holds a file against the summed ones that are no longer as they were.
func (x *Index) Overlaps(file string) (overlaps []Overlap) {
	var bySum map[string]string
	altered := x.altered()
	if len(altered) == 0 {
		return nil
	}
	item, _ := Look(x.root, file)
	for _, old := range altered {
		if !item.Mode.IsRegular() || item.Size > 2*old.Size+1024 {
			continue
		} else if bySum == nil {
			bySum = map[string]string{}
			for _, line := range linesOf(x.root, item) {
				bySum[sumOf(line)] = line
			}
		}
		overlap, all := Overlap{With: old}, len(old.Lines)/sumLength
		for sum := range slices.Chunk([]byte(old.Lines), sumLength) {
			if line, shared := bySum[string(sum)]; shared {
				overlap.Lines = append(overlap.Lines, line)
			}
		}
		if shared := len(overlap.Lines); shared > 0 {
			_, stands := Look(x.root, string(old.Path))
			overlap.Copy = shared == all || !stands && 2*shared >= all
			overlaps = append(overlaps, overlap)
		}
	}
	return overlaps
}

func (x *Index) findAltered() (altered []Item) {
	for name, old := range x.byPath {
		if old.Lines == "" {
			continue
		}
		// A build may write the same file again.
		now, _ := Look(x.root, name)
		if now.Size != old.Size || !now.Mode.IsRegular() || now.Modified != old.Modified && sumsOf(x.root, now) != old.Lines {
			altered = append(altered, old)
		}
	}
	return altered
}
