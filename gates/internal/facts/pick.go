package facts

// A Pick names tests to run: a file, one definition in it, or a test as an earlier run named it.
type Pick struct {
	// File is relative to the repository's root. It may be empty where Name is set.
	File string `json:"file,omitempty"`
	// Definition is a test's name in the source, as in TestEdit.
	Definition string `json:"definition,omitempty"`
	// Suite and Name are spelled as in Test. A Suite with no Name is all of that suite.
	Suite string `json:"suite,omitempty"`
	Name  string `json:"name,omitempty"`
}

// PickOf picks a test that a run has named.
func PickOf(test Test) Pick { return Pick{File: test.File, Suite: test.Suite, Name: test.Name} }
