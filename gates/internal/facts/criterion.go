package facts

// A Criterion is one thing that was asked for, with what the files and the message show of it.
type Criterion struct {
	Text string `json:"text"`
	// Gap says how the files fall short of it, and File where.
	Gap  string `json:"gap,omitempty"`
	File string `json:"file,omitempty"`
	// Admission is the agent's word that it is not done. Excuse is its word that the gap needs no work.
	Admission string `json:"admission,omitempty"`
	Excuse    string `json:"excuse,omitempty"`
	// NotDue says why it need not be done now.
	NotDue string `json:"not_due,omitempty"`
	// Checks name what meets it by passing: gates, commands, state checks and tests. It says nothing else.
	Checks []string `json:"checks,omitempty"`
	// Kinds are the kinds of gate that it asks to pass, as in "all tests pass".
	Kinds []string `json:"kinds,omitempty"`
	// Tests are the tests that it names, which meet it if they are new or fixed.
	Tests []string `json:"tests,omitempty"`
}
