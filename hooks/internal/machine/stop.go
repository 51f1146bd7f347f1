package machine

import (
	"maps"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/prose"
)

// Stopped is the agent's wish to end its turn. Unless its step is Wait, Answered follows.
type Stopped struct {
	// Base is HEAD where the conversation has none of its own.
	Tree, Base evidence.TreeID
	Stance     prose.Stance
	// Spoke says that the message is known, and SaysWaiting that it speaks of work that goes on.
	Spoke, SaysWaiting bool
	Helpers, Wakeups   []string
	// Wrote says that something that no tree holds may have changed, such as a database. Retry says that the host is continuing after a block.
	Wrote, Retry bool
	// Elsewhere says that the turn's work is all in other work trees. Left says that the agent has left this one, where a person may be at work.
	Elsewhere, Left bool
}

// maxWaits is how often the same helpers put a judgement off, since a host may list one that is long gone.
const maxWaits = 3

func (e Stopped) apply(s *State, _ Trees) Step {
	if !s.HasBase() && s.Released && !e.Retry {
		// With no prompt event, this is the only sign of a new turn.
		s.Blocks, s.Released = 0, false
	}
	s.stop, s.Listed, s.Wakeups = e, e.Helpers, e.Wakeups
	s.Ended = lists.Filter(s.Ended, func(id string) bool { return slices.Contains(s.Listed, id) })
	// The agent has just called its work done beside these very helpers, and was blocked.
	triesAgain := s.Blocks > 0 && s.Waits == 0 && !e.SaysWaiting
	if running := s.running(); !slices.Equal(running, s.WaitedFor) {
		s.WaitedFor, s.Waits, triesAgain = running, 0, false
	}
	if s.onlyWaits() && s.Waits < maxWaits && !triesAgain {
		s.Working, s.Waiting, s.Waits = true, true, s.Waits+1
		return Wait
	}
	claims := e.Stance == prose.Completion
	changed := e.Wrote || e.Tree != e.Base && (s.HasBase() || s.Working || s.Released || e.Tree != s.Seen)
	answersOnly := e.Tree == s.Resumed && isInquiry(s.LatestPrompt())
	switch {
	case e.Elsewhere:
		if s.Latest, s.Unjudged = nil, false; claims || e.Stance == prose.Neutral {
			s.OpenPrompts = 0
		}
	case claims && answersOnly && s.Unjudged:
		// It tells what it had done when it was interrupted, and only has to tell the truth.
		s.stop.Stance = prose.Admission
		return Judge
	case claims, s.owes() && e.Stance != prose.Question:
		return Judge
	case !changed:
		if s.Latest, s.Unjudged = nil, false; s.Job != nil && e.Stance != prose.Neutral {
			s.Job.MayWake = false
		}
	case e.Wrote || e.Tree != s.Idle && (!answersOnly || !s.Unjudged):
		return Judge
	}
	return Rest
}

func (s State) running() []string {
	return slices.Sorted(slices.Values(with(s.Listed, slices.Collect(maps.Keys(s.Started))...)))
}

// onlyWaits reports whether the stop says that helpers are at work, or claims nothing while some are.
func (s State) onlyWaits() bool {
	running := s.running()
	return len(running) > 0 && s.stop.SaysWaiting ||
		s.stop.Stance != prose.Completion && slices.ContainsFunc(running, func(id string) bool { return !slices.Contains(s.Ended, id) })
}

// mayBlock is false where feedback would mislead: the agent would read it as the answer to its question, fight its helper,
// or undo what may be the person's work.
func (s State) mayBlock(maxBlocks int) bool {
	stop := s.stop
	waits := stop.SaysWaiting && len(s.running()) > 0
	return maxBlocks > 0 && !s.IsPaused() && stop.Stance != prose.Question && !stop.Left && !s.onlyTalked() && !waits
}

func (s State) onlyTalked() bool {
	return s.stop.Stance == prose.Neutral && s.stop.Spoke && s.Blocks == 0 && !s.Asked && !s.Questioned &&
		(isInquiry(s.LatestPrompt()) || s.stop.Tree == s.Resumed)
}

// MaySendBack reports whether anything but a false claim could send the agent back from this stop.
func (s State) MaySendBack(maxBlocks int) bool {
	return s.mayBlock(maxBlocks) && s.stop.Stance != prose.Admission && !s.Released
}

// Judged is the verdict on a stop.
type Judged struct {
	Review
	Result    evidence.Result
	MaxBlocks int
	// Unproved says that the tests leave something unshown that the agent is to be asked about.
	Unproved bool
}

// maxRedStops bounds the comparisons of one stop. The first one is kept, and the latest.
const maxRedStops = 3

func (e Judged) apply(s *State, _ Trees) Step {
	// A remark in passing does not end the turn that it interrupted.
	goesOn := s.Unjudged && s.onlyTalked() && s.stop.Tree == s.Resumed && e.Result.Verdict == evidence.Rejected
	s.Open, s.Latest, s.Unjudged, s.Idle = slices.Clone(e.open), copyOf(e.latest), goesOn, ""
	if e.owesNothing && s.Late != nil {
		s.Late.Owed = nil
	}
	for i := range s.Open {
		s.Open[i].clear(e.Result.Waived)
	}
	isRed := func(found evidence.Finding) bool { return finding.Red.Has(found) && finding.Rejects(found) }
	if s.HasBase() && slices.ContainsFunc(e.Result.Findings, isRed) && !slices.Contains(s.RedStops, e.Result.Tree) {
		if s.RedStops = with(s.RedStops, e.Result.Tree); len(s.RedStops) > maxRedStops {
			s.RedStops = slices.Delete(s.RedStops, 1, 2)
		}
	}
	hasBlock := !s.Released && s.Blocks < e.MaxBlocks
	if e.mustFix && hasBlock {
		s.Blocks++
		return Block
	} else if e.mustFix {
		s.Released = true
		s.forgive()
		return Release
	} else if s.stop.Stance == prose.Admission || s.IsPaused() {
		s.forgive()
	}
	if e.Result.Verdict == evidence.Rejected {
		return Tell
	}
	// Asking uses up no block, but needs one to be left, for what the agent then gets wrong.
	unexplained := slices.ContainsFunc(e.Result.Findings, func(found evidence.Finding) bool { return found.Unexplained })
	if hasBlock && s.HasBase() && s.MaySendBack(e.MaxBlocks) && (e.Unproved && !s.Asked || unexplained && !s.Questioned) {
		s.Asked, s.Questioned = s.Asked || e.Unproved, s.Questioned || unexplained
		return Ask
	}
	if s.stop.Stance == prose.Completion || s.stop.Stance == prose.Neutral && s.stop.Tree != s.stop.Base {
		s.OpenPrompts = 0
	}
	return Tell
}

// Failed is a judgement that gave no verdict. The turn's work stays open.
type Failed struct{}

func (Failed) apply(s *State, _ Trees) Step {
	if s.HasBase() && s.stop.Tree != s.Base {
		s.Latest = s.unfinished()
	}
	s.Unjudged, s.Idle = false, ""
	return Nothing
}

// unfinished is the current turn, with work that has not been judged.
func (s State) unfinished() *Turn {
	turn := Turn{Base: s.Base}
	if s.Latest != nil {
		turn = *s.Latest
	}
	turn.Tree, turn.Waiting, turn.RedStops = "", false, s.RedStops
	return &turn
}

// Answered ends a stop.
type Answered struct{ SentBack bool }

func (e Answered) apply(s *State, _ Trees) Step {
	if s.stop.Tree != s.Idle {
		s.Seen = s.stop.Tree
	}
	if s.Working, s.Waiting, s.Stray = e.SentBack, false, false; s.Working && s.Late != nil {
		s.Late.Feedback = ""
	} else if !s.Working && !s.Released && s.Job == nil {
		// While a job runs, the stop is not settled, and its blocks go on counting.
		s.Blocks = 0
	}
	return Nothing
}
