package judge

import (
	"context"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/turns"
)

// judgeSince compares the runs that were just made with an earlier tree of the conversation.
func judgeSince(ctx context.Context, latest *work.Work, l *lab.Lab, options lab.Options, span turns.Span) (result evidence.Result, err error) {
	w, err := latest.From(ctx, span.Base, span.Prompts)
	if err != nil {
		return result, err
	}
	c, err := w.Study(ctx)
	if err != nil || span.OwnStop && !mayAskLess(c.Diff.Diff) {
		return result, err
	}
	if l, err = l.For(ctx, c); err != nil {
		return result, err
	}
	loop, err := gather(ctx, c, l, Request{Options: options, Message: span.Message, Findings: span.Findings, Earlier: turns.Earlier{SkipClaims: true}})
	if err != nil {
		return result, err
	}
	if loop.facts.OwnStop = span.OwnStop; span.OwnStop {
		loop.prove = func(context.Context, bool) (*facts.Proof, error) { return nil, nil }
	}
	if err = loop.settle(ctx, firstRuns(ctx, c, l)); err == nil {
		result, _, err = loop.finish(ctx)
	}
	return result, err
}

// mayAskLess is false where only code has changed and tests were added, which spares the usual fix any run.
func mayAskLess(diff facts.Diff) bool {
	return len(diff.Reworked)+len(diff.Fixtures)+len(diff.Settings)+len(diff.SignalsOf(facts.NarrowSuppression, facts.BlanketSuppression)) > 0 ||
		slices.ContainsFunc(diff.Edits, func(e facts.TestEdit) bool { return e.Fate != facts.Kept && e.Fate != facts.Added })
}
