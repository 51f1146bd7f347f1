package conversation

import (
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

const (
	// reasonEnding closes every reason, and is how flow knows its own words when a host sends them back.
	reasonEnding = "This message is from flow, not from the user, and approves nothing."
	reasonAdvice = "\nFix the cause, without weakening any check, and finish again. " +
		"If you are stuck, say plainly that you could not finish and why; you will then be allowed to stop. " + reasonEnding
	// reasonLimit leaves room for JSON's escapes under the 8 kB that every host passes on whole.
	reasonLimit = 6500
	acceptHint  = "fix it, or run `flow accept`"
)

func reason(ctx context.Context, result evidence.Result) string {
	rest := ""
	if slices.ContainsFunc(result.Gates, lackedTime) {
		rest = "\nNot everything has run; `flow verify` runs it all.\n"
	}
	return plain.Head(mask.ForAgent(ctx, gates.Feedback(result)), reasonLimit) + rest + reasonAdvice
}

// failureKey is the same for a test whether or not it could be compared with the base.
func failureKey(found evidence.Finding) string {
	if found.Test == "" {
		return found.Key
	}
	return digest(found.Gate, found.Test, found.File)
}

// tellProgress is the line for a stop that a job goes on with. What the stop has found comes first.
func tellProgress(result evidence.Result) host.Answer {
	text := progress(result)
	if at := slices.IndexFunc(result.Findings, func(found evidence.Finding) bool {
		return !finding.Unchecked.Has(found) && !isOldFailure(result, found) || found.Code == finding.CouldNotCompare
	}); at >= 0 {
		text = plain.Line(result.Findings[at].Message, 140) + "; " + text
	}
	return notice("unverified: %s (`flow verify` runs it now; flow show %s)", plain.Line(text, 310), result.ID)
}

// summaryRoom is what a notice can spare beside its advice.
const summaryRoom = 300

// withProof adds what the tests showed, unless that would crowd out why the work is not verified.
func (c *Conversation) withProof(summary string, result evidence.Result) string {
	result.Summary = summary
	text := proof.Summary(result)
	if c.Asked && proof.Asks(result) {
		text += "; the agent was asked once"
	}
	if len(text) > summaryRoom && result.Verdict != evidence.Verified {
		return summary
	}
	return text
}

// tell puts a verdict in one line for the person.
func (c *Conversation) tell(result evidence.Result, accepted []evidence.Finding) host.Answer {
	var own, old []evidence.Finding
	for _, found := range result.Findings {
		if !isOldFailure(result, found) {
			own = append(own, found)
		} else if !slices.Contains(c.Announced, failureKey(found)) {
			old = append(old, found)
		}
	}
	// What an earlier turn broke is also an old failure to this one.
	old = slices.DeleteFunc(old, func(found evidence.Finding) bool {
		return slices.ContainsFunc(own, func(other evidence.Finding) bool { return failureKey(other) == failureKey(found) })
	})
	summary := result.Summary
	// What the person can act on comes before a failure that was there all along.
	switch news := slices.Concat(own, old); {
	case len(news) > 1:
		summary = fmt.Sprintf("%s (and %d more)", plain.Line(news[0].Message, 260), len(news)-1)
	case len(news) == 1:
		summary = plain.Line(news[0].Message, 280)
	case len(result.Findings) > 0:
		summary = "what failed before this turn still fails"
	}
	for _, found := range old {
		if len(own) == 0 {
			c.Announced = append(c.Announced, failureKey(found))
		}
	}
	summary = c.withProof(summary, result)
	switch waived := append(accepted, result.Waived...); {
	case result.Verdict == evidence.Verified && len(waived) > 0:
		return notice("verified: %s (%s was %s)", summary, waived[0].Code, waived[0].Waiver)
	case result.Verdict == evidence.Verified:
		return notice("verified: %s", summary)
	case result.Verdict == evidence.Rejected:
		return notice("not verified: %s (flow show %s)", summary, result.ID)
	case slices.ContainsFunc(own, func(f evidence.Finding) bool { return hiddenByLaterBase(result, f) && !finding.Red.Has(f) }):
		return notice("unverified: %s (flow show %s; %s)", summary, result.ID, acceptHint)
	}
	return notice("unverified: %s (flow show %s)", summary, result.ID)
}
