// Package eco gathers what flow knows of one language and its tools.
//
// Each reader, such as detect or results, defines the small struct that it needs from an ecosystem, and takes those as a
// value. An Ecosystem has one field for each. So no reader imports this package or the ones below it.
package eco

// An Ecosystem is mostly data. A nil function means "not supported", which gives a note and never a pass.
type Ecosystem struct {
	Name string
}

// A Set is a list of ecosystems, in the order in which their gates are detected.
type Set []Ecosystem

// Each picks one part of every ecosystem.
func Each[T any](set Set, part func(Ecosystem) T) []T {
	parts := make([]T, len(set))
	for i, e := range set {
		parts[i] = part(e)
	}
	return parts
}
