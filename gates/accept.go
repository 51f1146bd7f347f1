package gates

import (
	"context"
	"fmt"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
)

const acceptedScope = "accepted"

// Accept records that a person has seen findings and accepts them. Later judgements list the same
// findings as waived.
func Accept(ctx context.Context, store *evidence.Store, findings []evidence.Finding, person, reason string) error {
	note := fmt.Sprintf("accepted by %s on %s", person, time.Now().Format(time.DateOnly))
	if reason != "" {
		note += ": " + reason
	}
	for _, finding := range findings {
		if err := store.Remember(ctx, acceptedScope, finding.Key, note); err != nil {
			return err
		}
	}
	return nil
}

// CheckClaims holds a request's message against the files alone. It runs no gate and records nothing.
// Its findings are the claims that the files contradict.
func CheckClaims(ctx context.Context, workspace *evidence.Workspace, request Request) ([]evidence.Claim, []evidence.Finding, error) {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return nil, nil, err
	}
	checked, findings := claims.Check(claims.Find(request.Message, j.work()), claims.Records{Changed: len(j.changes) > 0})
	var contradicted []evidence.Finding
	for _, finding := range findings {
		if finding.Verdict == evidence.Rejected {
			contradicted = append(contradicted, finding)
		}
	}
	return checked, contradicted, nil
}
