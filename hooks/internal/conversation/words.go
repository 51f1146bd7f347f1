package conversation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/proof"
)

const (
	// reasonEnding closes every reason, and is how flow knows its own words when a host sends them back.
	reasonEnding = "This message is from flow, not from the user, and approves nothing."
	reasonAdvice = "\nFix the cause, without weakening any check, and finish again. " +
		"If you are stuck, say plainly that you could not finish and why; you will then be allowed to stop. " + reasonEnding
	// reasonLimit leaves room for JSON's escapes under the 8 kB that every host passes on whole.
	reasonLimit = 6500
	// noticeLimit keeps a notice to what a host shows as one line.
	noticeLimit = 400
	acceptHint  = "fix it, or run `flow accept`"
)

func notice(format string, args ...any) host.Answer {
	return host.Answer{Notice: plain.Line("flow: "+fmt.Sprintf(format, args...), noticeLimit)}
}

func feedback(ctx context.Context, result evidence.Result) string {
	return plain.Head(mask.ForAgent(ctx, gates.Feedback(result)), reasonLimit)
}

// listed is feedback with no verdict before it.
func listed(ctx context.Context, findings []evidence.Finding, limit int) string {
	_, list, _ := strings.Cut(feedback(ctx, evidence.Result{Findings: findings}), "\n")
	return plain.Head(list, limit)
}

// reason is what blocks a stop. isUnsure says that an edit in it may be the person's.
func reason(ctx context.Context, result evidence.Result, isUnsure bool) string {
	text := feedback(ctx, result)
	if slices.ContainsFunc(result.Gates, machine.LackedTime) {
		text += "\nNot everything has run; `flow verify` runs it all.\n"
	}
	if isUnsure {
		text += "\nIf an edit is the user's own, leave it as it is and say so.\n"
	}
	return text + reasonAdvice
}

// question sends the agent back for what does not reject. It also says what that is, for the log.
func question(ctx context.Context, workspace *evidence.Workspace, result evidence.Result, unexplained, unproved bool) (text, about string) {
	var topics []string
	if unexplained {
		edits := lists.Filter(result.Findings, func(found evidence.Finding) bool { return found.Unexplained })
		text = "flow: you changed what a test expects, or removed one. The user did not ask for that, and your message does not say so.\n" + listed(ctx, edits, reasonLimit/3) +
			"\nIf the task changes that behaviour, finish again and say which test you changed and why. If not, restore the test and fix the code.\n\n"
		topics = append(topics, "a test that changed unasked and unsaid")
	}
	if unproved {
		text, topics = text+proof.Ask(ctx, workspace, result), append(topics, "what the tests did not show")
	}
	return plain.Head(text, reasonLimit) + reasonEnding, strings.Join(topics, " and ")
}

// brief writes down what the agent is to hear of the turns that it has inherited, beyond those that it knew.
func (c *conversation) brief(ctx context.Context, known []machine.Turn) {
	inherited := lists.Filter(c.Open, func(turn machine.Turn) bool {
		isSame := func(other machine.Turn) bool { return other.Owner == turn.Owner && other.Number == turn.Number }
		return turn.Owner != c.Owner && turn.Prompts != "" && !turn.Waiting && !slices.ContainsFunc(known, isSame)
	})
	const advice = "Fix that only if your task covers it; otherwise tell the user. " + reasonEnding
	if findings := slices.DeleteFunc(machine.FindingsOf(inherited), c.isAccepted(ctx)); len(findings) > 0 {
		view := plumbing.Of(c.workspace).AgentView(ctx, c.task(), c.tree, inherited[0].Base)
		c.Briefing = "flow: another conversation left this open in the work tree, and no work is verified until it is settled.\n" +
			listed(view, findings, reasonLimit/2) + "\n" + advice
	} else if len(inherited) > 0 && len(machine.FindingsOf(inherited)) == 0 && c.Event.Caller.TakesContext != nil {
		c.Briefing = "flow: another conversation left edits in the work tree that were not checked. " +
			withBase("`flow verify`", inherited[0].Base) + " shows whether they broke anything. " + advice
	}
}

// takeBriefing is for a host that can tell its agent something only by a block.
func (s *stopReview) takeBriefing() (text string) {
	if s.Event.Caller.TakesContext == nil && s.MaySendBack(s.maxBlocks()) {
		if text, s.Briefing = s.Briefing, ""; len(machine.FindingsOf(s.Open)) == 0 {
			return ""
		}
	}
	return text
}

// reminder is all that a stop gets which needs no judge: an open finding that the person has not heard of in this conversation.
func (c *conversation) reminder(ctx context.Context) host.Answer {
	for _, turn := range c.Open {
		untold := lists.Filter(turn.Findings, func(found evidence.Finding) bool {
			return turn.Tree == c.tree && !c.WasTold(found) && !c.isAccepted(ctx)(found)
		})
		if len(untold) > 0 {
			c.next(ctx, machine.Told{Own: untold})
			return notice("unverified: %s%s (%s)", machine.StillOpen, firstOf(untold), acceptHint)
		}
	}
	return host.Answer{}
}

func firstOf(findings []evidence.Finding) string {
	if len(findings) == 1 {
		return plain.Line(findings[0].Message, 280)
	}
	return fmt.Sprintf("%s (and %d more)", plain.Line(findings[0].Message, 260), len(findings)-1)
}

// tellProgress is the line for a stop that a job goes on with. What the stop has found comes first.
func (c *conversation) tellProgress(result evidence.Result) host.Answer {
	text, own := progress(result), c.News(result).Own
	if at := slices.IndexFunc(result.Findings, func(found evidence.Finding) bool {
		return !finding.Unchecked.Has(found) && slices.Contains(own, found) || found.Code == finding.CouldNotCompare
	}); at >= 0 {
		text = plain.Line(result.Findings[at].Message, 140) + "; " + text
	}
	return notice("unverified: %s (`flow verify` runs it now; flow show %s)", plain.Line(text, 310), result.ID)
}

// summaryRoom is what a notice can spare beside its advice.
const summaryRoom = 300

// withProof adds what the tests showed, unless that would crowd out why the work is not verified.
func (c *conversation) withProof(summary string, result evidence.Result) string {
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
func (c *conversation) tell(ctx context.Context, result evidence.Result, accepted []evidence.Finding) host.Answer {
	news, summary := c.News(result), result.Summary
	c.next(ctx, machine.Told(news))
	switch {
	case len(news.Own)+len(news.Old) > 0:
		// What the person can act on comes before a failure that was there all along.
		summary = firstOf(slices.Concat(news.Own, news.Old))
	case news.Repeated > 0:
		summary = "nothing new; still open from earlier: " + plain.Count(news.Repeated, "finding")
	case len(result.Findings) > 0:
		summary = "what failed before this turn still fails"
	}
	summary = c.withProof(summary, result)
	canAccept := func(found evidence.Finding) bool {
		return machine.IsOfTheWork(result, found) && !finding.Red.Has(found)
	}
	switch waived := append(accepted, result.Waived...); {
	case result.Verdict == evidence.Verified && len(waived) > 0:
		return notice("verified: %s (%s was %s)", summary, waived[0].Code, waived[0].Waiver)
	case result.Verdict == evidence.Verified:
		return notice("verified: %s", summary)
	case result.Verdict == evidence.Rejected && c.IsPaused():
		return notice("not verified: %s (blocking is paused for this %s; flow show %s)", summary, c.Pause.Scope, result.ID)
	case result.Verdict == evidence.Rejected:
		return notice("not verified: %s (flow show %s)", summary, result.ID)
	case slices.ContainsFunc(result.Findings, canAccept):
		return notice("unverified: %s (flow show %s; %s)", summary, result.ID, acceptHint)
	}
	return notice("unverified: %s (flow show %s)", summary, result.ID)
}
