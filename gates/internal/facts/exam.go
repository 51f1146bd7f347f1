package facts

import "github.com/flow/flow/evidence"

// An Exam is what the examiner's tests showed.
type Exam struct {
	evidence.Exam
	// Notes name the files that were left out.
	Notes []string `json:"notes,omitempty"`
	// Late means that the time ran out before the exam was held.
	Late bool                  `json:"late,omitempty"`
	Runs []evidence.Comparison `json:"runs,omitempty"`
}
