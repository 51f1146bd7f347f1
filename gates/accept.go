package gates

import (
	"context"
	"fmt"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/plumbing"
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
		if err := plumbing.Of(store).Remember(ctx, acceptedScope, finding.Key, note); err != nil {
			return err
		}
	}
	return nil
}

// recallAccepted looks up the findings so far among those that a person has accepted.
func (j *judgement) recallAccepted(ctx context.Context) error {
	for _, finding := range verdict.Decide(j.facts).Findings {
		var note string
		if found, err := plumbing.Of(j.workspace.Store).Recall(ctx, acceptedScope, finding.Key, &note); err != nil {
			return err
		} else if found {
			if j.facts.Accepted == nil {
				j.facts.Accepted = map[string]string{}
			}
			j.facts.Accepted[finding.Key] = note
		}
	}
	return nil
}
