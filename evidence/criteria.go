package evidence

// A CriterionStatus says what flow has seen of one thing that was asked for.
type CriterionStatus string

// The statuses of a criterion.
const (
	// Met: a check that bears on it has passed.
	Met CriterionStatus = "met"
	// Unmet: flow has shown the gap, or the agent admits it.
	Unmet CriterionStatus = "unmet"
	// Unknown: nothing shows either. It leaves the verdict alone.
	Unknown CriterionStatus = "unknown"
)

// A Criterion is one thing that a task asks for.
type Criterion struct {
	Text string `json:"text"`
	// Evidence is a record's ID, a place in a file, or the name of a test or of a state check. It is empty if there is none.
	Evidence string          `json:"evidence"`
	Status   CriterionStatus `json:"status"`
	// Reason says what flow saw.
	Reason string `json:"reason,omitempty"`
}
