// Package eco gathers what flow knows of one language and its tools.
//
// Each reader, such as detect or results, defines the small struct that it needs from an ecosystem, and takes those as a
// value. An Ecosystem has one field for each. So no reader imports this package or the ones below it.
package eco

import (
	"slices"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

// An Ecosystem is mostly data. Any part may be left out: [Set.Gaps] then tells the user what goes unchecked.
type Ecosystem struct {
	Name string
	// Tools is the one list of its programs, for detection, claims and contracts alike.
	Tools     shell.Tools
	Detect    detect.Ecosystem
	Results   results.Ecosystem
	Footprint Footprint
	// Checks tells its tests and settings from the product, and reads its source.
	Checks change.Checks
	// Dialect writes marks and mutants in those of its languages whose statements can be read.
	Dialect rewrite.Dialect
}

// A Set is a list of ecosystems, in the order in which their gates are detected.
type Set []Ecosystem

// Tools are those of all the ecosystems, and the common ones.
func (set Set) Tools() shell.Tools {
	return slices.Concat(append(lists.Map(set, func(e Ecosystem) shell.Tools { return e.Tools }), shell.Common)...)
}

// Detect is the set as detection takes it.
func (set Set) Detect() detect.Set {
	return detect.Set{Tools: set.Tools(), Ecosystems: lists.Map(set, func(e Ecosystem) detect.Ecosystem { return e.Detect })}
}

// Results is the set as the reader of output takes it.
func (set Set) Results() results.Set {
	return results.Set{Detect: set.Detect(), Ecosystems: lists.Map(set, func(e Ecosystem) results.Ecosystem { return e.Results })}
}

// Changes is the set as the reader of a diff takes it.
func (set Set) Changes() *change.Reader {
	return change.NewReader(set.Tools(), lists.Map(set, func(e Ecosystem) change.Checks { return e.Checks }))
}
