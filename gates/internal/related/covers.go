package related

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/treepath"
)

// Covers gives a function that says whether a report's test is one of some picks, or a part of one.
// Where the runner names neither a file nor a suite, the test's name decides, and a pick of a whole file covers nothing.
func Covers(picks []facts.Pick) func(facts.Test) bool {
	var files []string
	var defined definitions[string]
	named := map[[2]string]bool{}
	for _, pick := range picks {
		switch {
		case pick.Suite != "" || pick.Name != "":
			named[[2]string{pick.Suite, pick.Name}] = true
		case pick.Definition != "":
			defined.add(pick.Definition, pick.File)
		default:
			files = append(files, pick.File)
		}
	}
	return func(test facts.Test) bool {
		for end := range len(test.Name) + 1 {
			if (end == 0 || endsName(test.Name[end:])) && named[[2]string{test.Suite, test.Name[:end]}] {
				return true
			}
		}
		return slices.ContainsFunc(files, func(file string) bool { return fit(test, file) > unplaced }) ||
			slices.ContainsFunc(defined.namedBy(test.Name), func(file string) bool { return fit(test, file) > elsewhere })
	}
}

// definitions finds values by a runner's name for a test, as facts.Names does for one definition.
type definitions[T any] struct {
	plain map[string][]T
	// templates are titles with placeholders, and templated their values.
	templates []string
	templated []T
}

func (d *definitions[T]) add(name string, value T) {
	if facts.FixedPart(name) != name {
		d.templates, d.templated = append(d.templates, facts.FixedPart(name)), append(d.templated, value)
		return
	} else if d.plain == nil {
		d.plain = map[string][]T{}
	}
	d.plain[name] = append(d.plain[name], value)
}

// namedBy puts the longest of the names that end last first.
func (d *definitions[T]) namedBy(name string) (found []T) {
	name = name[:min(len(name), 1000)]
	for end := len(name); end > 0; end-- {
		if !endsName(name[end:]) {
			continue
		}
		for start := range end {
			if start == 0 || strings.IndexByte(" /:.#>", name[start-1]) >= 0 {
				found = append(found, d.plain[name[start:end]]...)
			}
		}
	}
	for i, fixed := range d.templates {
		if strings.Contains(name, fixed) {
			found = append(found, d.templated[i])
		}
	}
	return found
}

func endsName(rest string) bool {
	return rest == "" || strings.IndexByte("/[(#:", rest[0]) >= 0 || len(rest) > 1 && rest[0] == ' ' && strings.IndexByte("(>#", rest[1]) >= 0
}

// How well a report's test fits a file. Each folder that its suite names too adds one to likely.
const (
	elsewhere = iota
	unplaced
	likely
	certain = 1000
)

func fit(test facts.Test, file string) int {
	switch {
	case test.Suite == file, test.File == file:
		return certain
	case test.Suite == "" && test.File == "":
		return unplaced
	case test.Suite == "":
		return elsewhere
	case strings.HasSuffix(file, "/"+test.Suite):
		return certain - 1
	}
	place, suite := segments(strings.TrimSuffix(file, path.Ext(file))), test.Suite
	switch path.Ext(file) {
	case ".go":
		// A suite is an import path, and the root folder has no name to find in it.
		if place = place[:max(len(place)-1, 0)]; len(place) == 0 || path.Dir(test.File) == path.Dir(file) {
			return likely + len(place)
		}
		words := segments(suite)
		if last := len(words) - 1; last > 0 && words[last] != place[len(place)-1] && strings.Trim(words[last], "0123456789") == "v" {
			words = words[:last]
		}
		return agreement(place, words)
	case ".rs":
		// A suite is a crate, and a test's name starts with its module.
		suite += " " + test.Name
		if stem := treepath.Stem(file); stem == "lib" || stem == "main" {
			return likely
		} else if stem == "mod" {
			place = place[:len(place)-1]
		}
	default:
		// A class named T or C is no file's extension.
		isFile := all.Changes().IsCode(suite) && path.Ext(suite) == strings.ToLower(path.Ext(suite))
		if strings.Contains(suite, "/") || test.Suite == test.File || isFile {
			return elsewhere
		}
	}
	best, words := elsewhere, segments(suite)
	for end := range words {
		best = max(best, agreement(place, words[:end+1]))
	}
	return best
}

// agreement compares two paths from their ends.
func agreement(a, b []string) int {
	same := 0
	for same < min(len(a), len(b)) && a[len(a)-1-same] == b[len(b)-1-same] {
		same++
	}
	if same == 0 {
		return elsewhere
	}
	return likely + same
}

func segments(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/.:$ ", r) })
}
