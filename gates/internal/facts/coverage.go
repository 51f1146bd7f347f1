package facts

// Coverage is what one run shows of the statements that it was asked about, by file.
type Coverage map[string]FileCoverage

// FileCoverage names each statement by its first line. Of any other nothing is known.
type FileCoverage struct {
	// Of is the key of the file's text, since a pass may be reused after a file outside its `paths` has changed.
	Of    string `json:"of,omitempty"`
	Ran   []int  `json:"ran,omitempty"`
	Unrun []int  `json:"unrun,omitempty"`
	// Inert are those that the toolchain makes no code of.
	Inert []int `json:"inert,omitempty"`
	// Doubt says why a statement that was not seen to run may have run all the same.
	Doubt string `json:"doubt,omitempty"`
	// IsFinal means that no other run of the gate is to settle the doubt.
	IsFinal bool `json:"final,omitempty"`
}

// A Visit is some lines of a file that one test ran. With no test, they ran outside of any, as on import.
type Visit struct {
	Test  Pick
	File  string
	Lines []int
}
