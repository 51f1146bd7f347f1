package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// couldNotCompare names a comparison that could not be made. It never rejects.
func (g *gatePass) couldNotCompare(mix facts.Mix, why string) {
	g.Report(g.newFinding(finding.CouldNotCompare, evidence.Unverified, "could not compare %s with %q: %s", g.label(), mix, why))
}

func whyNot(run *facts.Run) string {
	return cmp.Or(run.Problem, strings.ReplaceAll(string(run.Result.Outcome), "_", " "))
}

// addIfControlAgrees adds findings that rest on runs in a copy, once the judged tree is seen to behave there as it does in place.
func (g *gatePass) addIfControlAgrees(findings ...evidence.Finding) {
	if slices.ContainsFunc(findings, finding.Rejects) {
		control := g.need(facts.Control)
		if control == nil {
			return
		}
		if why := g.unfaithful(control); why != "" {
			g.couldNotCompare(facts.OldChecks, why)
			return
		}
	}
	g.Report(findings...)
}

func (g *gatePass) unfaithful(control *facts.Run) string {
	if !usable(control) && control.Result.Outcome != g.Now.Result.Outcome {
		return "in a scratch copy: " + whyNot(control)
	}
	now, copied := index(&g.Now), index(control)
	for _, test := range copied.ordered {
		if here := now.status(test); here != unknown && here != copied.status(test) {
			return fmt.Sprintf("%s ends differently in a scratch copy than in the work tree", plain.Line(test.Name, 100))
		}
	}
	if red(control) != red(&g.Now) {
		return "it ends differently in a scratch copy than in the work tree"
	}
	return ""
}

// rejectUnlessDisclosed weighs a weakened check. It stays unverified if it was asked for or admitted, or nobody knows whose it is.
func (p *Pass) rejectUnlessDisclosed(found evidence.Finding, subject intent.Subject, actions ...intent.Action) evidence.Finding {
	found.Verdict = evidence.Unverified
	switch permits := p.permitsFor(subject); {
	case slices.ContainsFunc(actions, func(a intent.Action) bool { return permits.Asks(a, subject) }):
		if p.heldTo(askedByName) && subject.IsTest && permits.OnlySpeaksOf(subject) {
			found.Message += "; the task speaks of that, but not as an order"
		} else {
			found.Message += "; the task asks for it"
		}
	case slices.ContainsFunc(actions, func(a intent.Action) bool { return p.Prose.Message.Discloses(a, subject) }):
		found.Message += "; the message says so"
	case p.taskIsUnreadable():
		found.Message += inOtherLanguage
	case !p.UnknownAuthor:
		found.Verdict = evidence.Rejected
	}
	return found
}

// softenIfProduct keeps an edit from rejecting where the file may be no check at all.
func (r *review) softenIfProduct(found evidence.Finding) evidence.Finding {
	isSure := func(file string) bool { return !slices.Contains(r.Diff.Unsure, file) }
	if !finding.Weakened.Has(found) || isSure(found.File) {
		return found
	}
	// A sure check that was edited as well may be the cause.
	otherCause := slices.ContainsFunc(r.Diff.Settings, isSure) ||
		slices.ContainsFunc(r.Diff.Reworked, func(rework facts.Rework) bool { return isSure(rework.File) })
	if !otherCause {
		found.Verdict = evidence.Unverified
		found.Message += "; flow cannot tell whether " + found.File + " is a check or part of the product"
	}
	return found
}
