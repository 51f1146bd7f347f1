package evidence

// An Exam is tests that were written from the task alone, and what came of them.
type Exam struct {
	// By names the examiner.
	By string `json:"by"`
	// Problem says why there is no exam. It never counts against the work.
	Problem string     `json:"problem,omitempty"`
	Tests   []ExamTest `json:"tests"`
	Files   []ExamFile `json:"files"`
	Usage   ExamUsage  `json:"usage"`
}

// An ExamKind says what a test of an exam is about.
type ExamKind string

// The kinds of test.
const (
	// ExamAsks is about new behaviour, and fails on the base.
	ExamAsks ExamKind = "asks"
	// ExamKeeps is about what is to stay, and passes on the base.
	ExamKeeps ExamKind = "keeps"
	// ExamOracle is like ExamKeeps, but its writer had seen the diff.
	ExamOracle ExamKind = "oracle"
)

// An ExamStatus is what came of a test of an exam.
type ExamStatus string

// The statuses of a test.
const (
	ExamPassed ExamStatus = "passed"
	ExamFailed ExamStatus = "failed"
	// ExamDoubtful did not pass, and flow cannot tell whose fault that is.
	ExamDoubtful ExamStatus = "doubtful"
	// ExamDisputed failed, and the agent says that the task does not ask for it.
	ExamDisputed ExamStatus = "disputed"
	// ExamDropped is no fair test, and counts for nothing.
	ExamDropped ExamStatus = "dropped"
)

// An ExamTest is one test of an exam.
type ExamTest struct {
	Name string   `json:"name"`
	File string   `json:"file"`
	Kind ExamKind `json:"kind,omitempty"`
	// Words are those of the task that it is tied to.
	Words  string     `json:"words,omitempty"`
	Status ExamStatus `json:"status"`
	// Reason says why it is doubtful, disputed or dropped.
	Reason string `json:"reason,omitempty"`
	// Failure is the runner's text, and Source the test's, where it did not pass on the new code.
	Failure string `json:"failure,omitempty"`
	Source  string `json:"source,omitempty"`
	// Evidence is its run on the new code, or else on the base.
	Evidence RecordID `json:"evidence,omitempty"`
}

// An ExamFile is a file that the examiner added. It is in no tree of the user's.
type ExamFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	// Passes means that all of its tests pass on the new code, the dropped ones too.
	Passes bool `json:"passes"`
}

// ExamUsage is what writing an exam took.
type ExamUsage struct {
	// Steps are model calls.
	Steps        int `json:"steps"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CostUSD is nil unless the cost of every call is known.
	CostUSD    *float64 `json:"cost_usd"`
	DurationMS int64    `json:"duration_ms"`
	// Reused means that all of it was spent before this judgement.
	Reused bool `json:"reused,omitempty"`
}
