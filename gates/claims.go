package gates

import (
	"context"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/gaterun"
)

// CheckClaims holds a request's message against the files alone. It runs no gate and records nothing.
// Its findings are the claims that the files contradict.
func CheckClaims(ctx context.Context, workspace *evidence.Workspace, request Request) ([]evidence.Claim, []evidence.Finding, error) {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return nil, nil, err
	}
	checked, findings := claims.Check(claims.Find(request.Message, j.work()), claims.Records{Changed: len(j.changes) > 0})
	return checked, slices.DeleteFunc(findings, func(f evidence.Finding) bool { return f.Verdict != evidence.Rejected }), nil
}

// TestCounts reads the totals from a recorded command's output. It returns nil if no test runner is recognised there.
func TestCounts(ctx context.Context, store *evidence.Store, record evidence.Record) (*evidence.TestCounts, error) {
	run, err := gaterun.Reread(ctx, store, "", record)
	return run.Result.Tests, err
}

const (
	runsSearched  = 50
	commandsShown = 20
)

// gatherClaims finds the message's claims, and the commands beside the gates that could support them.
func (j *judgement) gatherClaims(ctx context.Context) error {
	if j.facts.Claims = claims.Find(j.request.Message, j.work()); len(j.facts.Claims) == 0 {
		return nil
	}
	store := j.workspace.Store
	runs, err := store.Runs(ctx, runsSearched)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, run := range runs {
		if run.Kind != "exec" && run.ID != j.log.ID() {
			continue
		}
		records, err := store.Records(ctx, run.ID)
		if err != nil {
			return err
		}
		for _, record := range slices.Backward(records) {
			if record.Scratch || record.TreeBefore != j.tree.ID || record.TreeAfter != j.tree.ID || seen[record.Command] || j.isGateRun(record.ID) || len(seen) == commandsShown {
				continue
			}
			seen[record.Command] = true
			command, err := gaterun.Reread(ctx, store, j.workspace.Root, record)
			if err != nil {
				return err
			}
			j.facts.Commands = append(j.facts.Commands, command)
		}
	}
	return nil
}

func (j *judgement) isGateRun(record evidence.RecordID) bool {
	for _, gate := range j.facts.Gates {
		for _, run := range gate.Runs {
			if run.Result.Evidence == record {
				return true
			}
		}
		if gate.Now.Result.Evidence == record {
			return true
		}
	}
	return false
}
