package conversation

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
)

// A debt is a turn that was not found clean. It is judged again from its own base until it is,
// since a later base holds what that turn did.
type debt struct {
	Base evidence.TreeID `json:"base"`
	// Findings are as they were found on Tree. Tree is empty while no judgement has gone all the way.
	Tree     evidence.TreeID    `json:"tree,omitempty"`
	Findings []evidence.Finding `json:"findings,omitempty"`
	// Waiting says that nothing was found, and all that is left is for a gate to give an answer.
	Waiting bool `json:"waiting,omitempty"`
}

// isOldFailure reports whether a finding is about a gate that fails on the base too, be it in the same way or in one that cannot be compared.
func isOldFailure(result evidence.Result, finding evidence.Finding) bool {
	return finding.Code == "OLD_FAILURE" || finding.Code == "COULD_NOT_COMPARE" && slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return gate.Name == finding.Gate && gate.Outcome == evidence.Failed
	})
}

// Unchecked reports whether a finding says only that something could not be checked.
func Unchecked(finding evidence.Finding) bool {
	return slices.Contains([]string{"GATE_DEFERRED", "COULD_NOT_RUN", "TIMED_OUT", "NO_TESTS", "NO_GATES", "STALE_EVIDENCE", CodeReleased}, finding.Code)
}

func aboutClaim(finding evidence.Finding) bool { return strings.HasPrefix(finding.Code, "CLAIM_") }

func isFailure(finding evidence.Finding) bool { return strings.HasSuffix(finding.Code, "_FAILED") }

// lasting reports whether a finding is about the work, and would be hidden by a later base.
func lasting(result evidence.Result, finding evidence.Finding) bool {
	foundAnew := isOldFailure(result, finding) || slices.Contains([]string{"NO_CHANGE", "STATE_FAILED", "CONTRACT_FAILED"}, finding.Code)
	return !foundAnew && !Unchecked(finding) && !aboutClaim(finding)
}

func sameFinding(a, b evidence.Finding) bool {
	return a.Key != "" && a.Key == b.Key || a.Code == b.Code && a.Gate == b.Gate && a.Test == b.Test && a.File == b.File && a.Message == b.Message
}

func among(findings []evidence.Finding, finding evidence.Finding) bool {
	return slices.ContainsFunc(findings, func(other evidence.Finding) bool { return sameFinding(finding, other) })
}

// cutShort reports whether a gate gave no answer, here or on the base, so that a check may have been weakened unseen.
func cutShort(result evidence.Result) bool {
	return slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return slices.Contains([]evidence.Outcome{evidence.NotRun, evidence.TimedOut, evidence.Deferred, evidence.CouldNotRun}, gate.Outcome)
	}) || slices.ContainsFunc(result.Findings, func(finding evidence.Finding) bool {
		return finding.Code == "COULD_NOT_COMPARE" && finding.Test != ""
	})
}

// debtOf returns what a result leaves open beyond the known findings, or nil.
func debtOf(result evidence.Result, known []evidence.Finding) *debt {
	left := &debt{Base: result.Base}
	for _, finding := range result.Findings {
		if lasting(result, finding) && !among(known, finding) {
			left.Findings = append(left.Findings, finding)
		}
	}
	if !cutShort(result) {
		left.Tree = result.Tree
	}
	left.Waiting = left.Tree == "" && len(left.Findings) == 0
	if result.Base == result.Tree || left.Tree != "" && len(left.Findings) == 0 {
		return nil
	}
	return left
}

func (c *Conversation) openFindings() []evidence.Finding {
	var open []evidence.Finding
	for _, debt := range c.Open {
		open = append(open, debt.Findings...)
	}
	return open
}

// dropAccepted forgets the findings that a person has accepted, and returns them with their waivers.
func (c *Conversation) dropAccepted(ctx context.Context) (accepted []evidence.Finding) {
	for i := range c.Open {
		c.Open[i].Findings = slices.DeleteFunc(c.Open[i].Findings, func(finding evidence.Finding) bool {
			if finding.Waiver = gates.Acceptance(ctx, c.workspace.Store, finding); finding.Waiver != "" {
				accepted = append(accepted, finding)
			}
			return finding.Waiver != ""
		})
	}
	c.Open = slices.DeleteFunc(c.Open, func(d debt) bool { return d.Tree != "" && len(d.Findings) == 0 })
	return accepted
}

// maxDebts bounds the judgements of one stop. Beyond it, neighbours are judged as one, from the older base.
const maxDebts = 4

// reviewDebts judges each debt on the tree of the latest result, and drops those that are mended.
func (c *Conversation) reviewDebts(ctx context.Context, latest evidence.Result, judge func(base evidence.TreeID) (evidence.Result, error)) error {
	for len(c.Open) > maxDebts {
		c.Open[0].Findings, c.Open[0].Tree = append(c.Open[0].Findings, c.Open[1].Findings...), ""
		c.Open[0].Waiting = c.Open[0].Waiting && c.Open[1].Waiting
		c.Open = slices.Delete(c.Open, 1, 2)
	}
	var remaining []debt
	var known []evidence.Finding
	for _, old := range c.Open {
		current := &old
		if old.Waiting && cutShort(latest) {
			remaining = append(remaining, old)
			continue
		}
		// A failure may be mended outside the tree, by installing a package.
		if old.Tree != latest.Tree || slices.ContainsFunc(old.Findings, isFailure) {
			result, err := judge(old.Base)
			if _, broken := errors.AsType[*config.Error](err); broken {
				// That turn's flow.yml never judged anything, and the person was told so at the time.
				continue
			} else if err != nil {
				return err
			}
			current = carryUnseen(debtOf(result, known), old, result)
		}
		if current != nil {
			remaining, known = append(remaining, *current), append(known, current.Findings...)
		}
	}
	c.Open = remaining
	return context.Cause(ctx)
}

// carryUnseen keeps the old findings about which a judgement could say nothing.
func carryUnseen(current *debt, old debt, result evidence.Result) *debt {
	for _, finding := range old.Findings {
		unseen := slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
			return gate.Name == finding.Gate && gate.Outcome != evidence.Passed && gate.Outcome != evidence.Failed
		})
		if !unseen || among(result.Findings, finding) || among(result.Waived, finding) {
			continue
		}
		if current == nil {
			current = &debt{Base: old.Base}
		}
		current.Tree, current.Waiting, current.Findings = "", false, append(current.Findings, finding)
	}
	return current
}

// judgingBase is the turn's base, but for files that open findings are about: an edited flow.yml
// must not judge, and putting a file back as it was is not a new edit.
func (c *Conversation) judgingBase(ctx context.Context, tree evidence.TreeID) (evidence.TreeID, error) {
	base := c.Base
	for _, debt := range slices.Backward(c.Open) {
		var paths []string
		for _, finding := range debt.Findings {
			if finding.File == config.FileName || finding.File != "" && !isFailure(finding) && c.sameFile(ctx, debt.Base, tree, finding.File) {
				paths = append(paths, finding.File)
			}
		}
		var err error
		if base, err = plumbing.Of(c.workspace).Compose(ctx, base, debt.Base, paths, nil); err != nil {
			return "", err
		}
	}
	return base, nil
}

func (c *Conversation) sameFile(ctx context.Context, a, b evidence.TreeID, path string) bool {
	first, firstErr := c.workspace.ReadFile(ctx, a, path)
	second, secondErr := c.workspace.ReadFile(ctx, b, path)
	return (firstErr == nil) == (secondErr == nil) && bytes.Equal(first, second)
}
