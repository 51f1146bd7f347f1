package gates

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/judge"
)

// Derive decides again from the content that a result's Facts names, by the rules that were in force then. It runs nothing.
func Derive(facts []byte) (evidence.Result, error) { return judge.Derive(facts) }

// Audit is [Derive] for facts that are not to be trusted. It also holds them against the run's start,
// and against each record that they cite, whose output it reads again. It runs nothing and needs no work tree.
func Audit(ctx context.Context, records evidence.Records, start evidence.Start, digest evidence.Digest) (evidence.Audit, error) {
	return judge.Audit(ctx, records, start, digest)
}

// Amend adds findings to a result, such as a reviewer's. It can lower the verdict and never raise it.
// A result that no judgement made, with no Facts, is decided from its own claims and findings.
func Amend(ctx context.Context, store *evidence.Store, result evidence.Result, findings ...evidence.Finding) (evidence.Result, error) {
	return judge.Amend(ctx, store, result, nil, findings)
}

// Assess is [Amend] with what the caller has shown of the result's criteria, each known by its Text.
// A status alone leaves the verdict as it is: for an unmet criterion, give a finding too.
// The Evidence of one that is met is the ID of a record that succeeded.
func Assess(ctx context.Context, store *evidence.Store, result evidence.Result, assessed []evidence.Criterion, findings ...evidence.Finding) (evidence.Result, error) {
	return judge.Amend(ctx, store, result, assessed, findings)
}
