package machine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/prose"
	"github.com/flow/flow/internal/turns"
)

// A Round is a judgement that has the turn's own result, and can compare its runs with earlier trees.
type Round struct {
	Result    evidence.Result
	Since     turns.Since
	Message   string
	MaxBlocks int
	// Late are a job's findings that still hold for all that is known, and count if there is no time to find them again.
	Late []evidence.Finding
}

// A Review is what a conversation adds to a turn's own result.
type Review struct {
	// Carried go into the verdict. OutOfTime says that more time would have shown more.
	Carried   []evidence.Finding
	OutOfTime bool

	open                 []Turn
	latest               *Turn
	mustFix, owesNothing bool
}

// Review holds a stop against the turn's earlier stops, and then judges the open turns again. It does no more once the agent is to be blocked.
func (s State) Review(round Round, trees Trees) (r Review, err error) {
	r.open = s.Open
	since, turn := r.timed(round), round.Result
	if !s.mustFix(turn, round.MaxBlocks, trees) {
		if r.Carried, err = retreats(turn, s.RedStops, since, turns.Span{Prompts: s.Permits(), Message: round.Message}); err != nil {
			return r, err
		}
		turn.Findings = with(turn.Findings, r.Carried...)
	}
	if s.HasBase() {
		r.latest = Turn{RedStops: s.RedStops}.judgedAs(turn, FindingsOf(s.Open))
	}
	if r.mustFix = s.mustFix(turn, round.MaxBlocks, trees); r.mustFix {
		return r, nil
	}
	earlier, err := r.reviewOpen(s, turn, since)
	if r.owesNothing = len(round.Late) == 0 || !r.OutOfTime; !r.owesNothing {
		r.latest = cmp.Or(s.Latest, r.latest)
		earlier = with(round.Late, slices.DeleteFunc(earlier, setOf(round.Late).has)...)
	}
	r.Carried = append(r.Carried, earlier...)
	r.mustFix = s.mayBlock(round.MaxBlocks) && s.stop.Stance != prose.Admission && slices.ContainsFunc(earlier, finding.Rejects)
	return r, err
}

// timed notes whether the round, or any comparison made through the function that it returns, ran out of time.
func (r *Review) timed(round Round) turns.Since {
	r.OutOfTime = outOfTime(round.Result)
	return func(span turns.Span) (evidence.Result, error) {
		result, err := round.Since(span)
		r.OutOfTime = r.OutOfTime || outOfTime(result)
		return result, err
	}
}

// mustFix reports whether the agent is to be sent back for this turn's own work.
func (s State) mustFix(result evidence.Result, maxBlocks int, trees Trees) bool {
	open := setOf(FindingsOf(s.Open))
	return s.mayBlock(maxBlocks) && slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		switch {
		case !finding.Rejects(found):
			return false
		case s.stop.Stance == prose.Admission:
			return finding.Claim.Has(found)
		case open.has(found):
			return finding.Red.Has(found) && s.stop.Stance == prose.Completion
		case s.MayBeThePersons(found, trees):
			return s.Blocks == 0 && found.Code != finding.ProtectedChanged
		}
		return true
	})
}

// MayBeThePersons reports whether a check was already edited in this way when the turn was taken up again.
func (s State) MayBeThePersons(found evidence.Finding, trees Trees) bool {
	return s.Resumed != "" && finding.Weakened.Has(found) && found.File != "" &&
		trees.SameFile(s.Resumed, s.stop.Tree, found.File) && !trees.SameFile(s.Resumed, s.Base, found.File)
}

// retreats lists the checks that failed at an earlier stop and were then weakened. The base cannot show those that the agent wrote itself.
func retreats(turn evidence.Result, stops []evidence.TreeID, since turns.Since, span turns.Span) ([]evidence.Finding, error) {
	isNew := func(found evidence.Finding) bool {
		return !slices.ContainsFunc(with(turn.Findings, turn.Waived...), func(known evidence.Finding) bool {
			return finding.Weakened.Has(known) && known.Gate == found.Gate && known.Test == found.Test && (found.Test != "" || known.File == found.File)
		})
	}
	for _, stop := range slices.Backward(stops) {
		if stop == turn.Tree || turn.Tree == turn.Base {
			continue
		}
		span.Base, span.OwnStop = stop, true
		result, err := since(span)
		if _, broken := errors.AsType[*config.Error](err); err != nil && !broken {
			return nil, err
		}
		if found := lists.Filter(result.Findings, func(found evidence.Finding) bool {
			return finding.Weakened.Has(found) && found.Gate != "" && isNew(found) || found.Code == finding.CouldNotCompare && len(turn.Findings) == 0
		}); len(found) > 0 {
			return found, nil
		}
	}
	return nil, nil
}

// maxOpenTurns bounds the comparisons of one stop. Beyond it, neighbours are judged as one, from the older base.
const maxOpenTurns = 4

func fewer(open []Turn) []Turn {
	for open = slices.Clone(open); len(open) > maxOpenTurns; open = slices.Delete(open, 1, 2) {
		first, next := &open[0], open[1]
		first.Findings, first.Tree, first.Waiting = with(first.Findings, next.Findings...), "", first.Waiting && next.Waiting
		first.Owed = next.Owed && (first.Owed || len(first.Findings) == 0)
		first.RedStops = with(first.RedStops, next.RedStops...)
		if next.Prompts != first.Prompts {
			first.Prompts = join(first.Prompts, next.Prompts)
		}
	}
	return open
}

// reviewOpen judges each open turn on the latest tree, and drops those that are fixed. It returns what they add to the verdict,
// which rejects only for a turn that is owed.
func (r *Review) reviewOpen(s State, latest evidence.Result, since turns.Since) (carried []evidence.Finding, _ error) {
	isRed := slices.ContainsFunc(latest.Gates, func(gate evidence.GateResult) bool { return gate.Outcome == evidence.Failed })
	// An older base shows this turn's edits too.
	isOpen := setOf(FindingsOf(s.Open)).has
	own := lists.Filter(latest.Findings, func(found evidence.Finding) bool { return !isOpen(found) && !finding.Red.Has(found) })
	var owed []evidence.Finding
	r.open = nil
	for _, old := range fewer(s.Open) {
		turn := &old
		stillWaits := old.Waiting && cutShort(latest) && (!old.Owed || !isRed)
		if !stillWaits && (old.Tree != latest.Tree || slices.ContainsFunc(old.Findings, mayBeFixedOutside)) {
			result, err := old.judge(s.Permits(), since)
			if _, broken := errors.AsType[*config.Error](err); broken {
				// That turn's flow.yml never judged anything, and the person was told so at the time.
				continue
			} else if err != nil {
				return nil, err
			}
			if turn = old.judgedAs(result, with(FindingsOf(r.open), own...)); turn != nil && old.Owed {
				owed = append(owed, lists.Filter(surelyRejected(result), setOf(turn.Findings).has)...)
			}
		}
		if turn != nil {
			r.open = append(r.open, *turn)
		}
	}
	foundNow, isOwed := setOf(latest.Findings), setOf(owed).has
	for _, found := range FindingsOf(r.open) {
		if found.Unexplained = false; isOwed(found) {
			found.Message = "from an earlier turn: " + found.Message
			carried = append(carried, found)
		} else if !foundNow.has(found) {
			found.Verdict, found.Message = evidence.Unverified, StillOpen+found.Message
			carried = append(carried, found)
		}
	}
	if len(latest.Findings)+len(carried) == 0 && len(r.open) > 0 {
		carried = append(carried, evidence.Finding{Code: finding.TimedOut, Verdict: evidence.Unverified,
			Message: "the work of an earlier turn could not be checked in time"})
	}
	return carried, nil
}

// mayBeFixedOutside reports whether a finding can go with no change of the tree: a package is installed, or an ignored file put back.
func mayBeFixedOutside(found evidence.Finding) bool {
	return finding.Red.Has(found) || found.Code == finding.ConfigChanged
}

// StillOpen goes before an earlier turn's finding.
const StillOpen = "still open from an earlier turn: "

// judge compares the latest runs with the turn's base and with its stops.
func (t Turn) judge(prompts string, since turns.Since) (evidence.Result, error) {
	span := turns.Span{Base: t.Base, Prompts: join(t.Prompts, prompts)}
	result, err := since(span)
	if err != nil {
		return result, err
	}
	more, err := retreats(result, t.RedStops, since, span)
	result.Findings = with(result.Findings, more...)
	return result, err
}
