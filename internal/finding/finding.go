// Package finding is the one table of finding codes. Whoever must know what kind of finding a code is asks here.
package finding

import (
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

	CriterionUnmet = "CRITERION_UNMET"

	ChangeUntested = "CHANGE_UNTESTED"
	MutantSurvived = "MUTANT_SURVIVED"
	ExamFailed     = "EXAM_FAILED"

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

	CouldNotCompare    = "COULD_NOT_COMPARE"
	GateChangedTree    = "GATE_CHANGED_TREE"
	ReviewInconclusive = "REVIEW_INCONCLUSIVE"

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
	// foundAnew: a later base, which holds the work, would not hide it while it is still asked for.
	foundAnew
	// goneOnPass: it is over once its test, gate or state check is seen to pass.
	goneOnPass
	// ofOneChange: from another base it is about other work, though it reads the same.
	ofOneChange
)

type row struct {
	class  Class
	traits trait
	codes  []string
}

var table = []row{
	{Red, repeatsOutcome | goneOnPass | ofOneChange, []string{TestFailed, TypesFailed, LintFailed, BuildFailed, CheckFailed}},
	{Red, repeatsOutcome | goneOnPass | foundAnew, []string{StateFailed, ContractFailed}},
	{Amber, repeatsOutcome | goneOnPass | foundAnew, []string{OldFailure}},
	{Amber, repeatsOutcome | goneOnPass, []string{RedAsIntended}},
	{Amber, 0, []string{Flaky, LintWarnings}},
	{Weakened, goneOnPass, []string{TestSkipped, TestRemoved}},
	{Weakened, 0, []string{TestWeakened, ExpectationChanged, CheckWeakened, SuppressionAdded, ConfigChanged, ProtectedChanged}},
	{Missing, foundAnew | ofOneChange, []string{NoChange, CriterionUnmet, ExamFailed}},
	{Missing, ofOneChange, []string{Unfinished}},
	{Missing, 0, []string{Stub, HardCoded, VacuousTest, IgnoredFile, ChangeUntested, MutantSurvived}},
	{Claim, foundAnew | ofOneChange, []string{ClaimContradicted, ClaimUnsupported, ClaimNoEvidence, ClaimWeakEvidence,
		ClaimStaleEvidence, ClaimDiffers, CitationFalse, AnswerUncited}},
	{Unchecked, foundAnew, []string{NoGates, TimedOut, StaleEvidence}},
	{Unchecked, repeatsOutcome | foundAnew, []string{NoTests, CouldNotRun, GateDeferred}},
	{Inconclusive, ofOneChange, []string{CouldNotCompare, GateChangedTree, ReviewInconclusive}},
	{Stop, ofOneChange, []string{ReviewBlocked, TurnCutShort, GaveUp, AgentFailed, MaxIterations, NoProgress,
		BudgetExhausted, PlanDeclined, ToolsStubbed, TreeChangedAfterVerdict}},
	{Stop, foundAnew, []string{Released}},
}

func rowOf(code string) row {
	if at := slices.IndexFunc(table, func(r row) bool { return slices.Contains(r.codes, code) }); at >= 0 {
		return table[at]
	}
	return row{}
}

// Codes lists the table's codes.
func Codes() (codes []string) {
	for _, r := range table {
		codes = append(codes, r.codes...)
	}
	return codes
}

// Has reports whether a finding is of this class.
func (c Class) Has(f evidence.Finding) bool { return rowOf(f.Code).class == c }

// RepeatsOutcome reports whether a finding says no more than the outcome of its gate or state check does.
func RepeatsOutcome(f evidence.Finding) bool {
	return f.Gate != "" && rowOf(f.Code).traits&repeatsOutcome != 0
}

// FoundAnew reports whether a finding would be found again from a later base, for as long as it holds.
func FoundAnew(f evidence.Finding) bool { return rowOf(f.Code).traits&foundAnew != 0 }

// GoneOnPass reports whether a finding is over once its test, gate or state check passes.
func GoneOnPass(code string) bool { return rowOf(code).traits&goneOnPass != 0 }

// OfOneChange reports whether the same finding from another base is about other work.
func OfOneChange(code string) bool { return rowOf(code).traits&ofOneChange != 0 }

// Rejects reports whether a finding alone rejects the work.
func Rejects(f evidence.Finding) bool { return f.Verdict == evidence.Rejected }
