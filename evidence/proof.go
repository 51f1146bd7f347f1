package evidence

import "fmt"

// A Proof says how much of a change the tests showed.
type Proof struct {
	// Changed counts the changed lines that can run and were measured, and Run those of them that a test ran.
	Changed int `json:"changed"`
	Run     int `json:"run"`
	// Unrun and Ran have every one of those lines, and no other.
	Unrun []Lines `json:"unrun"`
	Ran   []Lines `json:"ran"`
	// Unmeasured are the files with changed lines of which it is not known whether they ran.
	Unmeasured []Unmeasured `json:"unmeasured"`
	// Mutants counts the small faults that were tried on changed lines, and Survivors are those that no test noticed.
	Mutants   int      `json:"mutants"`
	Survivors []Mutant `json:"survivors"`
	// AskUnrun and AskSurvivors say that the agent is to be sent back once for these.
	AskUnrun     bool `json:"ask_unrun,omitempty"`
	AskSurvivors bool `json:"ask_survivors,omitempty"`
}

// Lines are consecutive lines of a file in the judged tree.
type Lines struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	// Function is the one that they are in, if any.
	Function string `json:"function,omitempty"`
}

// String gives the lines as "shop.py:9-12".
func (l Lines) String() string {
	if l.EndLine <= l.Line {
		return fmt.Sprintf("%s:%d", l.File, l.Line)
	}
	return fmt.Sprintf("%s:%d-%d", l.File, l.Line, l.EndLine)
}

// Unmeasured is a file whose changed lines, or some of them, could not be measured.
type Unmeasured struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// A Mutant is one small fault, made in a copy.
type Mutant struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Evidence is the run of the tests on it.
	Evidence RecordID `json:"evidence,omitempty"`
}
