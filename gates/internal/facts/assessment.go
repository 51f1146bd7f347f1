package facts

import "github.com/flow/flow/evidence"

// An Assessment is what a verifier or an exam has shown of a criterion. Whoever finds one unmet reports that as well.
type Assessment struct {
	// Words are the criterion's text, or words of the task that may overlap it.
	Words    string                   `json:"words"`
	Status   evidence.CriterionStatus `json:"status"`
	Evidence string                   `json:"evidence,omitempty"`
	Reason   string                   `json:"reason,omitempty"`
}
