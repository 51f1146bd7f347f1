package machine

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/turns"
)

// A Job judges a stop again in the background, with no budget.
type Job struct {
	Run  evidence.RunID  `json:"run"`
	Base evidence.TreeID `json:"base"`
	Tree evidence.TreeID `json:"tree"`
	// TurnBase is empty where there is no prompt event.
	TurnBase evidence.TreeID `json:"turn_base,omitempty"`
	// Said covers the task and the message.
	Said string `json:"said"`
	// Turns are the names of the open turns that the job judges.
	Turns []string `json:"turns,omitempty"`
	// MayBlock says that a rejection would have blocked the stop. MayWake says so of the latest stop on the same tree.
	MayBlock bool `json:"may_block,omitempty"`
	MayWake  bool `json:"may_wake,omitempty"`
}

// An Outcome is what a job found.
type Outcome struct {
	Result evidence.Result `json:"result"`
	// Owed are the findings that the agent must answer for. Earlier says that they are about earlier turns than the job's own.
	Owed    []evidence.Finding `json:"owed,omitempty"`
	Earlier bool               `json:"earlier,omitempty"`
	// Left are the turns that are still open.
	Left  []Turn `json:"left,omitempty"`
	Setup string `json:"setup"`
}

// Late is an outcome that the conversation has taken in.
type Late struct {
	Job
	Verdict evidence.Verdict `json:"verdict"`
	Setup   string           `json:"setup"`
	// Owed block a stop on Tree that has no time to find them itself.
	Owed []evidence.Finding `json:"owed,omitempty"`
	// Notice is for the person, and Feedback for the agent. Each is emptied once it is told.
	Notice   string `json:"notice,omitempty"`
	Feedback string `json:"feedback,omitempty"`
}

// HandedOver is the start of a job for the stop.
type HandedOver struct {
	Run evidence.RunID
	// Base judges the stop. Name is unlike any other job's.
	Base       evidence.TreeID
	Said, Name string
	MayBlock   bool
}

func (e HandedOver) apply(s *State, _ Trees) Step {
	s.Job = &Job{Run: e.Run, Base: e.Base, Tree: s.stop.Tree, TurnBase: s.Base, Said: e.Said, MayBlock: e.MayBlock, MayWake: e.MayBlock}
	if s.Latest == nil && s.HasBase() && s.stop.Tree != e.Base {
		s.Latest = &Turn{Base: e.Base, Waiting: true, RedStops: s.RedStops}
	}
	s.eachTurn(func(turn *Turn) {
		turn.Name = fmt.Sprint(e.Name, len(s.Job.Turns))
		s.Job.Turns = append(s.Job.Turns, turn.Name)
	})
	if s.Latest != nil {
		s.Latest.Owed = e.MayBlock
	}
	return Nothing
}

// JobKept is a stop whose work the running job is judging already.
type JobKept struct {
	Base     evidence.TreeID
	MayBlock bool
}

func (e JobKept) apply(s *State, _ Trees) Step {
	job := s.Job
	if s.Latest != nil && job.Base == e.Base && len(job.Turns) > 0 {
		s.Latest.Name, s.Latest.Owed = job.Turns[len(job.Turns)-1], e.MayBlock
	}
	job.MayBlock, job.MayWake = job.MayBlock || e.MayBlock, e.MayBlock
	return Nothing
}

// JobNeedless is a stop that lacked the time to find what a job has just found on the same work. Latest is the turn as that left it.
type JobNeedless struct{ Latest *Turn }

func (e JobNeedless) apply(s *State, _ Trees) Step {
	s.Latest = e.Latest
	return Nothing
}

// JobEnded is the end of the job. It has no outcome if it was ended or has died.
type JobEnded struct {
	Outcome          *Outcome
	Notice, Feedback string
}

func (e JobEnded) apply(s *State, _ Trees) Step {
	job, found := s.Job, e.Outcome
	if s.Job = nil; job == nil || found == nil {
		return Nothing
	}
	// The bases may have moved since the job began.
	replace := func(turn *Turn) *Turn {
		if turn == nil || !slices.Contains(job.Turns, turn.Name) {
			return turn
		}
		for _, left := range found.Left {
			if left.Name == turn.Name {
				turn.Tree, turn.Findings, turn.Waiting = left.Tree, left.Findings, left.Waiting
				return turn
			}
		}
		return nil
	}
	open := s.Open
	s.Open, s.Latest = nil, replace(s.Latest)
	for _, turn := range open {
		if now := replace(&turn); now != nil {
			s.Open = append(s.Open, *now)
		}
	}
	s.Late = &Late{Job: *job, Verdict: found.Result.Verdict, Setup: found.Setup, Owed: found.Owed, Notice: e.Notice, Feedback: e.Feedback}
	s.Late.MayBlock = job.MayBlock || found.Earlier
	return Nothing
}

// LateTold is the telling of a job's outcome.
type LateTold struct{ Person, Agent bool }

func (e LateTold) apply(s *State, _ Trees) Step {
	if e.Person {
		s.Late.Notice = ""
	}
	if e.Agent {
		s.Late.Feedback = ""
	}
	return Nothing
}

// Waking is the chance to block a stop that is over, for what its job found.
type Waking struct {
	Tree      evidence.TreeID
	MaxBlocks int
}

func (e Waking) apply(s *State, _ Trees) Step {
	if s.Working || !s.owes() || !s.Late.MayWake || s.Late.Tree != e.Tree || s.Blocks >= e.MaxBlocks || s.IsPaused() {
		return Nothing
	}
	s.Blocks, s.Working, s.Late.Feedback, s.Late.Notice = s.Blocks+1, true, "", ""
	return Block
}

// owes reports whether a job has found something that has yet to block. After a question, only the same turn can be held to it.
func (s State) owes() bool {
	return s.Late != nil && len(s.Late.Owed) > 0 && (s.Late.MayBlock || s.Late.TurnBase == s.Base)
}

// StillOwed lists the job's findings that a stop's own result does not outdate, if nothing that the gates could read has changed.
func (s State) StillOwed(turn evidence.Result, setup, said string) []evidence.Finding {
	if !s.owes() || s.Late.Tree != turn.Tree || s.Late.Setup != setup {
		return nil
	}
	return lists.Filter(s.Late.Owed, func(found evidence.Finding) bool {
		hasPassed := func(gate evidence.GateResult) bool { return gate.Name == found.Gate && gate.Outcome == evidence.Passed }
		isFixed := finding.Red.Has(found) && slices.ContainsFunc(turn.Gates, hasPassed)
		isTakenBack := finding.Claim.Has(found) && s.Late.Said != said
		return !isFixed && !isTakenBack
	})
}

// forgive is for an agent that was let go with what it owed. That stays open, and never blocks again.
func (s *State) forgive() {
	s.eachTurn(func(turn *Turn) { turn.Owed = turn.Owed && len(turn.Findings) == 0 })
	if s.Late != nil {
		s.Late.Owed = nil
	}
}

// ReviewAlone is Review for a job. It also returns the findings to add to the verdict.
func (s State) ReviewAlone(round Round) (found Outcome, carried []evidence.Finding, err error) {
	turn, r := round.Result, Review{open: s.Open}
	if len(surelyRejected(turn)) == 0 {
		if carried, err = retreats(turn, s.RedStops, round.Since, turns.Span{Prompts: s.Permits(), Message: round.Message}); err != nil {
			return found, nil, err
		}
		turn.Findings = with(turn.Findings, carried...)
	}
	if found.Owed = surelyRejected(turn); len(found.Owed) == 0 && len(s.Open) > 0 {
		earlier, err := r.reviewOpen(s, turn, round.Since)
		if err != nil {
			return found, nil, err
		}
		found.Earlier, found.Owed, carried = true, lists.Filter(earlier, finding.Rejects), append(carried, earlier...)
	}
	if found.Left = r.open; s.Latest != nil {
		if latest := (Turn{Name: s.Latest.Name}).judgedAs(turn, FindingsOf(s.Open)); latest != nil {
			found.Left = with(found.Left, *latest)
		}
	}
	return found, carried, nil
}

// surelyRejected lists the findings that reject, without those for which a taken port or the copy itself may be to blame.
func surelyRejected(result evidence.Result) []evidence.Finding {
	own := lists.Filter(result.Findings, func(found evidence.Finding) bool {
		passesOtherwise := slices.ContainsFunc(result.Comparisons, func(other evidence.Comparison) bool {
			return other.Gate.Name == found.Gate && other.Gate.Outcome == evidence.Passed
		})
		return finding.Rejects(found) && (passesOtherwise || !FoundPortTaken(found))
	})
	return lists.Filter(own, func(found evidence.Finding) bool {
		isRed := func(other evidence.Finding) bool { return other.Gate == found.Gate && finding.Red.Has(other) }
		hasFailed := func(gate evidence.GateResult) bool { return gate.Name == found.Gate && gate.Outcome == evidence.Failed }
		return !finding.Claim.Has(found) || !slices.ContainsFunc(result.Gates, hasFailed) || slices.ContainsFunc(own, isRed)
	})
}

// FoundPortTaken reports whether a failure says that another process holds its port.
func FoundPortTaken(found evidence.Finding) bool {
	said := strings.ToLower(found.Message + found.Detail)
	return strings.Contains(said, syscall.EADDRINUSE.Error()) || strings.Contains(said, "eaddrinuse")
}
