package gates

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/judge"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/outside"
	"github.com/flow/flow/internal/config"
)

// Judge decides whether the work in a workspace is done. A check that fails or cannot run is part
// of the result; an error means that there is no verdict.
func Judge(ctx context.Context, workspace *evidence.Workspace, request Request) (evidence.Result, error) {
	return judge.Judge(ctx, workspace, request.internal())
}

// A Gate is a command that must pass, as flow.yml declares it.
type Gate = config.Gate

// A Plan is what a judgement would run.
type Plan struct {
	Gates []Gate `json:"gates"`
	// Uncovered says what no gate checks.
	Uncovered []string `json:"uncovered"`
	// Overlaps says which gates run the same tests twice.
	Overlaps []string `json:"overlaps,omitempty"`
}

// List returns the gates that apply to a request at any door, and runs nothing.
func List(ctx context.Context, workspace *evidence.Workspace, request Request) (Plan, error) {
	w, err := request.open(ctx, workspace)
	if err != nil {
		return Plan{}, err
	}
	plan, err := w.Plan()
	return Plan{plan.Gates, plan.Uncovered, w.Overlaps(plan.Gates)}, err
}

// CheckClaims holds a request's message against the files alone. It runs no gate and records nothing.
// Its findings are the claims that the files contradict.
func CheckClaims(ctx context.Context, workspace *evidence.Workspace, request Request) ([]evidence.Claim, []evidence.Finding, error) {
	w, err := request.open(ctx, workspace)
	if err != nil {
		return nil, nil, err
	}
	checked, findings := judge.CheckClaims(w, request.Message)
	return checked, findings, nil
}

// TestCounts reads the totals from a recorded command's output. It returns nil if no test runner is recognised there.
func TestCounts(ctx context.Context, store *evidence.Store, record evidence.Record) (*evidence.TestCounts, error) {
	run, err := lab.Reread(ctx, store, "", record, func(text string) string { return text })
	return run.Result.Tests, err
}

// ReachDatabases tries the database of each state check that would judge the request. A result is
// named by the check that first uses the database, and is Passed, or CouldNotRun with the cause.
func ReachDatabases(ctx context.Context, workspace *evidence.Workspace, request Request) ([]evidence.StateResult, error) {
	w, err := request.open(ctx, workspace)
	if err != nil {
		return nil, err
	}
	return (&outside.Checks{Work: w}).Reach(ctx), nil
}
