package conversation

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// An openTurn is a turn that was not found clean. It is judged again from its own base until it is,
// since a later base holds what that turn did.
type openTurn struct {
	Base evidence.TreeID `json:"base"`
	// Findings are as they were found on Tree. Tree is empty while no judgement has gone all the way.
	Tree     evidence.TreeID    `json:"tree,omitempty"`
	Findings []evidence.Finding `json:"findings,omitempty"`
	// Waiting says that nothing was found, and all that is left is for a gate to give an answer.
	Waiting bool `json:"waiting,omitempty"`
	// Owed says that the turn was let go only for lack of time, so that what is found later still blocks.
	Owed bool `json:"owed,omitempty"`
	// Name is how a job's outcome refers to it.
	Name string `json:"name,omitempty"`
}

// become gives the same turn as it was found later, or nil if it is closed.
func (t *openTurn) become(later *openTurn) *openTurn {
	if later != nil {
		later.Name, later.Owed = t.Name, t.Owed
	}
	return later
}

func (c *Conversation) eachOpenTurn(visit func(*openTurn)) {
	for i := range c.Open {
		visit(&c.Open[i])
	}
	if c.Latest != nil {
		visit(c.Latest)
	}
}

// isOldFailure reports whether a finding is about a gate that fails on the base too, be it in the same way or in one that cannot be compared.
func isOldFailure(result evidence.Result, found evidence.Finding) bool {
	return found.Code == finding.OldFailure || found.Code == finding.CouldNotCompare && slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return gate.Name == found.Gate && gate.Outcome == evidence.Failed
	})
}

// hiddenByLaterBase reports whether a finding is about the work, so that a base which holds the work would not show it.
func hiddenByLaterBase(result evidence.Result, found evidence.Finding) bool {
	return !isOldFailure(result, found) && !finding.FoundAnew(found)
}

// A findingSet knows a finding again by its key, or else by what it says.
type findingSet map[[5]string]bool

func identitiesOf(f evidence.Finding) (byKey, byWords [5]string) {
	return [5]string{4: f.Key}, [5]string{f.Code, f.Gate, f.Test, f.File, f.Message}
}

func setOf(findings []evidence.Finding) findingSet {
	set := findingSet{}
	for _, found := range findings {
		byKey, byWords := identitiesOf(found)
		set[byKey], set[byWords] = found.Key != "", true
	}
	return set
}

func (s findingSet) has(found evidence.Finding) bool {
	byKey, byWords := identitiesOf(found)
	return s[byKey] || s[byWords]
}

// cutShort reports whether a gate gave no answer, here or on the base, so that a check may have been weakened unseen.
func cutShort(result evidence.Result) bool {
	return slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return gate.Selected != nil ||
			slices.Contains([]evidence.Outcome{evidence.NotRun, evidence.TimedOut, evidence.Deferred, evidence.CouldNotRun}, gate.Outcome)
	}) || slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		return found.Code == finding.CouldNotCompare && found.Test != ""
	})
}

// openTurnOf returns what a result leaves open beyond the known findings, or nil.
func openTurnOf(result evidence.Result, known []evidence.Finding) *openTurn {
	left, isKnown := &openTurn{Base: result.Base}, setOf(known).has
	for _, found := range result.Findings {
		if hiddenByLaterBase(result, found) && !isKnown(found) {
			left.Findings = append(left.Findings, found)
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

func (c *Conversation) openFindings() (open []evidence.Finding) {
	for _, turn := range c.Open {
		open = append(open, turn.Findings...)
	}
	return open
}

// dropAccepted forgets the findings that a person has accepted, and returns them with their waivers.
func (c *Conversation) dropAccepted(ctx context.Context) (accepted []evidence.Finding) {
	for i := range c.Open {
		c.Open[i].Findings = slices.DeleteFunc(c.Open[i].Findings, func(found evidence.Finding) bool {
			if found.Waiver = gates.Acceptance(ctx, c.workspace.Store, found); found.Waiver != "" {
				accepted = append(accepted, found)
			}
			return found.Waiver != ""
		})
	}
	c.Open = slices.DeleteFunc(c.Open, func(d openTurn) bool { return d.Tree != "" && len(d.Findings) == 0 })
	return accepted
}

// maxOpenTurns bounds the comparisons of one stop. Beyond it, neighbours are judged as one, from the older base.
const maxOpenTurns = 4

// reviewOpenTurns judges each open turn on the tree of the latest result, and drops those that are fixed.
// It returns the rejections that it has just found of the turns that are owed.
func (c *Conversation) reviewOpenTurns(ctx context.Context, latest evidence.Result, judge func(base evidence.TreeID) (evidence.Result, error)) (
	owed []evidence.Finding, _ error,
) {
	for len(c.Open) > maxOpenTurns {
		c.Open[0].Findings, c.Open[0].Tree = append(c.Open[0].Findings, c.Open[1].Findings...), ""
		c.Open[0].Waiting = c.Open[0].Waiting && c.Open[1].Waiting
		c.Open[0].Owed = c.Open[1].Owed && (c.Open[0].Owed || len(c.Open[0].Findings) == 0)
		c.Open = slices.Delete(c.Open, 1, 2)
	}
	var remaining []openTurn
	var known []evidence.Finding
	isRed := slices.ContainsFunc(latest.Gates, func(gate evidence.GateResult) bool { return gate.Outcome == evidence.Failed })
	for _, old := range c.Open {
		current := &old
		if old.Waiting && cutShort(latest) && (!old.Owed || !isRed) {
			remaining = append(remaining, old)
			continue
		}
		// A failure may be fixed outside the tree, by installing a package.
		if old.Tree != latest.Tree || slices.ContainsFunc(old.Findings, finding.Red.Has) {
			result, err := judge(old.Base)
			if _, broken := errors.AsType[*config.Error](err); broken {
				// That turn's flow.yml never judged anything, and the person was told so at the time.
				continue
			} else if err != nil {
				return nil, err
			}
			if current = old.become(carryUnseen(openTurnOf(result, known), old, result)); old.Owed && current != nil {
				owed = append(owed, lists.Filter(ofTheWork(result), setOf(current.Findings).has)...)
			}
		}
		if current != nil {
			remaining, known = append(remaining, *current), append(known, current.Findings...)
		}
	}
	c.Open = remaining
	return owed, context.Cause(ctx)
}

// carryUnseen keeps the old findings about which a judgement could say nothing.
func carryUnseen(current *openTurn, old openTurn, result evidence.Result) *openTurn {
	foundAgain := setOf(slices.Concat(result.Findings, result.Waived))
	for _, found := range old.Findings {
		unseen := slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
			return gate.Name == found.Gate && (gate.Selected != nil || gate.Outcome != evidence.Passed && gate.Outcome != evidence.Failed)
		})
		if !unseen || foundAgain.has(found) {
			continue
		}
		if current == nil {
			current = &openTurn{Base: old.Base}
		}
		current.Tree, current.Waiting, current.Findings = "", false, append(current.Findings, found)
	}
	return current
}

// judgingBase is the turn's base, but for files that open findings are about: an edited flow.yml
// must not judge, and putting a file back as it was is not a new edit.
func (c *Conversation) judgingBase(ctx context.Context, tree evidence.TreeID) (evidence.TreeID, error) {
	base := c.Base
	for _, turn := range slices.Backward(c.Open) {
		var paths []string
		isBack := lazy.ByKey(func(file string) bool { return c.sameFile(ctx, turn.Base, tree, file) })
		for _, found := range turn.Findings {
			if found.File == config.FileName || found.File != "" && !finding.Red.Has(found) && isBack(found.File) {
				paths = append(paths, found.File)
			}
		}
		var err error
		if base, err = plumbing.Of(c.workspace).Compose(ctx, base, turn.Base, paths, nil); err != nil {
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
