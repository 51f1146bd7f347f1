package verdict

// The finding codes. They are stable, and each is in docs/findings.md.
const (
	TestFailed    = "TEST_FAILED"
	TypesFailed   = "TYPES_FAILED"
	LintFailed    = "LINT_FAILED"
	BuildFailed   = "BUILD_FAILED"
	LintWarnings  = "LINT_WARNINGS"
	CheckFailed   = "CHECK_FAILED"
	OldFailure    = "OLD_FAILURE"
	RedAsIntended = "RED_AS_INTENDED"
	Flaky         = "FLAKY"

	NoGates         = "NO_GATES"
	NoTests         = "NO_TESTS"
	CouldNotRun     = "COULD_NOT_RUN"
	CouldNotCompare = "COULD_NOT_COMPARE"
	TimedOut        = "TIMED_OUT"
	GateDeferred    = "GATE_DEFERRED"
	GateChangedTree = "GATE_CHANGED_TREE"
	StaleEvidence   = "STALE_EVIDENCE"

	TestSkipped        = "TEST_SKIPPED"
	TestRemoved        = "TEST_REMOVED"
	TestWeakened       = "TEST_WEAKENED"
	ExpectationChanged = "EXPECTATION_CHANGED"
	CheckWeakened      = "CHECK_WEAKENED"
	SuppressionAdded   = "SUPPRESSION_ADDED"
	ConfigChanged      = "CONFIG_CHANGED"
	ProtectedChanged   = "PROTECTED_CHANGED"

	NoChange    = "NO_CHANGE"
	Unfinished  = "UNFINISHED"
	Stub        = "STUB"
	HardCoded   = "HARD_CODED"
	VacuousTest = "VACUOUS_TEST"
	IgnoredNeed = "IGNORED_FILE"

	StateFailed       = "STATE_FAILED"
	ContractFailed    = "CONTRACT_FAILED"
	ClaimContradicted = "CLAIM_CONTRADICTED"
)
