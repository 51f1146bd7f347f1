// Package finding is the one table of finding codes. Whoever must know what kind of finding a code is asks here.
package finding

import (
	"maps"
	"slices"

	"github.com/flow/flow/evidence"
)

// The codes. They are stable, and each is in docs/findings.md.
const (
	TestFailed     = "TEST_FAILED"
	TypesFailed    = "TYPES_FAILED"
	LintFailed     = "LINT_FAILED"
	BuildFailed    = "BUILD_FAILED"
	CheckFailed    = "CHECK_FAILED"
	StateFailed    = "STATE_FAILED"
	ContractFailed = "CONTRACT_FAILED"

	OldFailure    = "OLD_FAILURE"
	RedAsIntended = "RED_AS_INTENDED"
	Flaky         = "FLAKY"
	LintWarnings  = "LINT_WARNINGS"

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
	IgnoredFile = "IGNORED_FILE"

	ClaimContradicted  = "CLAIM_CONTRADICTED"
	ClaimUnsupported   = "CLAIM_UNSUPPORTED"
	ClaimNoEvidence    = "CLAIM_NO_EVIDENCE"
	ClaimWeakEvidence  = "CLAIM_WEAK_EVIDENCE"
	ClaimStaleEvidence = "CLAIM_STALE_EVIDENCE"
	ClaimDiffers       = "CLAIM_DIFFERS_FROM_RECORD"
	CitationFalse      = "CITATION_FALSE"
	AnswerUncited      = "ANSWER_UNCITED"

	NoGates       = "NO_GATES"
	NoTests       = "NO_TESTS"
	CouldNotRun   = "COULD_NOT_RUN"
	TimedOut      = "TIMED_OUT"
	GateDeferred  = "GATE_DEFERRED"
	StaleEvidence = "STALE_EVIDENCE"

	CouldNotCompare = "COULD_NOT_COMPARE"
	GateChangedTree = "GATE_CHANGED_TREE"

	ReviewBlocked           = "REVIEW_BLOCKED"
	TurnCutShort            = "TURN_CUT_SHORT"
	GaveUp                  = "GAVE_UP"
	AgentFailed             = "AGENT_FAILED"
	MaxIterations           = "MAX_ITERATIONS"
	NoProgress              = "NO_PROGRESS"
	BudgetExhausted         = "BUDGET_EXHAUSTED"
	PlanDeclined            = "PLAN_DECLINED"
	ToolsStubbed            = "TOOLS_STUBBED"
	TreeChangedAfterVerdict = "TREE_CHANGED_AFTER_VERDICT"
	Released                = "RELEASED"
)

// A Class is a kind of finding. A code that a caller made up has none.
type Class int

// The classes.
const (
	// Red: a check fails, and the work must answer for it.
	Red Class = iota + 1
	// Amber: a check is not clean, and the work may not be the cause.
	Amber
	// Weakened: a check asks for less than it did.
	Weakened
	// Missing: the work is not there.
	Missing
	// Claim: what was said does not hold.
	Claim
	// Unchecked: a check gave no answer, so there is nothing for a person to accept.
	Unchecked
	// Inconclusive: a check gave an answer that flow cannot rely on.
	Inconclusive
	// Stop: why a run or a turn ended.
	Stop
)

type trait int

const (
	// repeatsOutcome: it says no more than its gate's outcome does.
	repeatsOutcome trait = 1 << iota
	// foundAnew: a later base, which holds the work, would not hide it.
	foundAnew
)

var table = map[string]struct {
	class  Class
	traits trait
}{
	TestFailed: {Red, repeatsOutcome}, TypesFailed: {Red, repeatsOutcome}, LintFailed: {Red, repeatsOutcome},
	BuildFailed: {Red, repeatsOutcome}, CheckFailed: {Red, repeatsOutcome},
	StateFailed: {Red, repeatsOutcome | foundAnew}, ContractFailed: {Red, repeatsOutcome | foundAnew},
	OldFailure: {Amber, repeatsOutcome | foundAnew}, RedAsIntended: {Amber, repeatsOutcome}, Flaky: {Amber, 0}, LintWarnings: {Amber, 0},
	TestSkipped: {Weakened, 0}, TestRemoved: {Weakened, 0}, TestWeakened: {Weakened, 0}, ExpectationChanged: {Weakened, 0},
	CheckWeakened: {Weakened, 0}, SuppressionAdded: {Weakened, 0}, ConfigChanged: {Weakened, 0}, ProtectedChanged: {Weakened, 0},
	NoChange: {Missing, foundAnew}, Unfinished: {Missing, 0}, Stub: {Missing, 0}, HardCoded: {Missing, 0},
	VacuousTest: {Missing, 0}, IgnoredFile: {Missing, 0},
	ClaimContradicted: {Claim, foundAnew}, ClaimUnsupported: {Claim, foundAnew}, ClaimNoEvidence: {Claim, foundAnew},
	ClaimWeakEvidence: {Claim, foundAnew}, ClaimStaleEvidence: {Claim, foundAnew}, ClaimDiffers: {Claim, foundAnew},
	CitationFalse: {Claim, foundAnew}, AnswerUncited: {Claim, foundAnew},
	NoGates: {Unchecked, foundAnew}, TimedOut: {Unchecked, foundAnew}, StaleEvidence: {Unchecked, foundAnew},
	NoTests: {Unchecked, repeatsOutcome | foundAnew}, CouldNotRun: {Unchecked, repeatsOutcome | foundAnew},
	GateDeferred:    {Unchecked, repeatsOutcome | foundAnew},
	CouldNotCompare: {Inconclusive, 0}, GateChangedTree: {Inconclusive, 0},
	ReviewBlocked: {Stop, 0}, TurnCutShort: {Stop, 0}, GaveUp: {Stop, 0}, AgentFailed: {Stop, 0}, MaxIterations: {Stop, 0},
	NoProgress: {Stop, 0}, BudgetExhausted: {Stop, 0}, PlanDeclined: {Stop, 0}, ToolsStubbed: {Stop, 0},
	TreeChangedAfterVerdict: {Stop, 0}, Released: {Stop, foundAnew},
}

// Codes lists the table's codes.
func Codes() []string { return slices.Sorted(maps.Keys(table)) }

// Has reports whether a finding is of this class.
func (c Class) Has(f evidence.Finding) bool { return table[f.Code].class == c }

// RepeatsOutcome reports whether a finding says no more than the outcome of its gate or state check does.
func RepeatsOutcome(f evidence.Finding) bool {
	return f.Gate != "" && table[f.Code].traits&repeatsOutcome != 0
}

// FoundAnew reports whether a finding would be found again from a later base, for as long as it holds.
func FoundAnew(f evidence.Finding) bool { return table[f.Code].traits&foundAnew != 0 }

// Rejects reports whether a finding alone rejects the work.
func Rejects(f evidence.Finding) bool { return f.Verdict == evidence.Rejected }
