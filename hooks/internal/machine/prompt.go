package machine

import (
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

// Prompted is a person's prompt. Nothing else gives a conversation a new base.
type Prompted struct {
	Text string
	// Offer is what the agent had just proposed, if anything.
	Offer string
	Tree  evidence.TreeID
	At    time.Time
	// Abandoned says that a turn which never ended is too long ago to go on with.
	Abandoned bool
}

// helperLife is how long a helper is taken to run whose end has not been seen.
const helperLife = 2 * time.Hour

func (e Prompted) apply(s *State, trees Trees) Step {
	// Two hook files may bring one prompt.
	if s.Working && !s.Waiting && s.Blocks == 0 && e.Tree == s.Seen && s.HasBase() && s.LatestPrompt() == e.Text {
		return Nothing
	}
	wasCutOff := s.Working && !s.Waiting
	s.add(e.Text)
	s.agree(e.Offer)
	step := s.takeUp(e.Tree, e.Abandoned, trees)
	if s.Added++; step == Begin {
		s.Added = 0
	}
	if s.Pause.Scope == ForTurn && !wasCutOff {
		s.Pause = Pause{}
	}
	maps.DeleteFunc(s.Started, func(_ string, since time.Time) bool { return e.At.Sub(since) > helperLife })
	return step
}

// Entered is the agent's move to this work tree, in a turn whose prompt came in another.
type Entered struct {
	Words Words
	// Tree is what this work tree held at that prompt.
	Tree evidence.TreeID
}

func (e Entered) apply(s *State, trees Trees) Step {
	s.Words = e.Words
	step := s.takeUp(e.Tree, false, trees)
	s.Idle, s.Resumed = "", ""
	return step
}

// Returned brings what the person has said in another work tree.
type Returned Words

func (e Returned) apply(s *State, _ Trees) Step {
	s.Words = Words(e)
	return Nothing
}

// takeUp sets the agent to work on a tree. A turn that was not judged goes on, with the base that it had.
func (s *State) takeUp(tree evidence.TreeID, abandoned bool, trees Trees) Step {
	if s.OnlyThePersonEdits() {
		if s.IsOver() && s.HasBase() {
			// These are about to be replaced, which spares them the merge.
			s.Base, s.RedStops = s.Seen, nil
		}
		s.move(Moved{From: s.Seen, To: tree, Tree: tree}, trees)
	}
	step := Begin
	if s.Resumed, s.Idle = "", ""; s.HasBase() && !s.IsOver() && !abandoned && tree != s.Base {
		if step, s.Unjudged = Continue, true; !s.Waiting {
			s.Resumed = tree
		}
	} else {
		s.close(tree)
		if !s.HasBase() {
			s.Origin = tree
		}
		s.Base, s.Turns = tree, s.Turns+1
	}
	s.Seen, s.Working, s.Waiting, s.Stray = tree, true, false, false
	s.Blocks, s.Released, s.Asked, s.Questioned, s.SubtaskBlocks = 0, false, false, false, nil
	return step
}

// close ends the turn, whose work is on a tree, and keeps what it leaves open.
func (s *State) close(tree evidence.TreeID) {
	if left := s.left(tree); left != nil {
		s.Open = append(s.Open, *left)
	}
	s.Latest, s.RedStops, s.Working, s.Unjudged = nil, nil, false, false
}

// left is what the turn would leave open if it ended on a tree, or nil.
func (s State) left(tree evidence.TreeID) *Turn {
	turn, since := copyOf(s.Latest), s.Base
	if s.IsOver() {
		// A helper may have worked on.
		since = s.Seen
	}
	if s.HasBase() && tree != since && (!s.IsOver() || !s.OnlyThePersonEdits()) {
		if turn == nil {
			turn = &Turn{Base: since}
		}
		turn.Tree, turn.Waiting, turn.RedStops = "", false, s.RedStops
	}
	if turn != nil {
		turn.Owner, turn.Number = s.Owner, s.Turns
	}
	return turn
}

// Inherited is the work tree's passing from the conversation that used it last, with all that is open there.
type Inherited struct {
	From State
	Tree evidence.TreeID
	// AtPrompt says that this conversation's own turn ends here.
	AtPrompt bool
}

func (e Inherited) apply(s *State, _ Trees) Step {
	theirs := e.From.clone()
	theirs.close(e.Tree)
	// The other conversation has had all of this one's turns since, unless an earlier release stored them.
	goesOn, wasHandedOn := s.Working && !e.AtPrompt, s.Turns > 0
	if !goesOn && !wasHandedOn {
		s.close(e.Tree)
	}
	s.Open = lists.Filter(s.Open, func(turn Turn) bool { return turn.Number == 0 && !wasHandedOn })
	for _, turn := range theirs.Open {
		if turn.Owner == theirs.Owner || turn.Owner == "" {
			// An agent is not blocked for another's work, which is judged by what was asked of that one.
			turn.Owner, turn.Prompts, turn.Owed = theirs.Owner, theirs.Task(), false
		}
		if !goesOn || turn.Owner != s.Owner || turn.Number != s.Turns {
			s.Open = append(s.Open, turn)
		}
	}
	if !e.AtPrompt {
		return Nothing
	}
	s.Seen = e.Tree
	if e.From.OnlyThePersonEdits() && !s.Working {
		s.Seen = e.From.Seen
	} else if e.From.OnlyThePersonEdits() && e.From.Seen != e.Tree {
		// This agent may have worked on beside the other.
		s.Open = append(s.Open, Turn{Owner: s.Owner, Number: s.Turns, Base: e.From.Seen})
	}
	s.Latest, s.RedStops, s.Working, s.Unjudged, s.Background = nil, nil, false, false, Background{}
	return Nothing
}

// Moved is a change that is not the agent's: commits that were pulled or checked out, or that a person made.
type Moved struct {
	From, To evidence.TreeID
	// Only limits it to some paths, unless it is nil.
	Only map[string]bool
	// Tree is the work tree.
	Tree evidence.TreeID
}

func (e Moved) apply(s *State, trees Trees) Step {
	s.move(e, trees)
	return Nothing
}

// move makes the change in every tree that stands for "before the agent's work".
func (s *State) move(e Moved, trees Trees) {
	if e.From == e.To || e.From == "" {
		return
	}
	move := func(base evidence.TreeID) evidence.TreeID { return trees.Transplant(base, e.From, e.To, e.Only) }
	if s.HasBase() {
		s.Origin, s.Base, s.RedStops = move(s.Origin), move(s.Base), lists.Map(s.RedStops, move)
	}
	s.eachTurn(func(turn *Turn) {
		base := move(turn.Base)
		if turn.RedStops = lists.Map(turn.RedStops, move); base == turn.Base {
			return
		}
		// What was found may no longer hold, and surely does not in a file that is now as on the base.
		turn.Base, turn.Tree = base, ""
		turn.Findings = lists.Filter(turn.Findings, func(found evidence.Finding) bool {
			return found.File == "" || finding.Red.Has(found) || !trees.SameFile(base, e.Tree, found.File)
		})
	})
	isSettled := func(turn Turn) bool { return turn.Base == e.Tree }
	if s.Open = slices.DeleteFunc(s.Open, isSettled); s.Latest != nil && isSettled(*s.Latest) {
		s.Latest = nil
	}
}

// Notified is a prompt that is not a person's. It sets the agent to work, in the turn that it had.
type Notified struct {
	Tree    evidence.TreeID
	ByTimer bool
}

func (e Notified) apply(s *State, _ Trees) Step {
	if s.HasBase() && !s.Working {
		if s.Idle = s.Seen; s.OnlyThePersonEdits() {
			// A background command may have made these edits as well as the person.
			if s.Resumed = e.Tree; e.ByTimer {
				s.Idle = e.Tree
			}
		}
		s.Working = true
	}
	s.Waiting = false
	return Nothing
}

// Interrupted is the person's ending of a turn, on a host that tells of it.
type Interrupted struct{ Tree evidence.TreeID }

func (e Interrupted) apply(s *State, _ Trees) Step {
	if s.HasBase() && s.Working {
		s.Seen, s.Working, s.Waiting, s.Unjudged = e.Tree, false, false, e.Tree != s.Base
	}
	return Nothing
}

// HelperStarted is the start of a sub-agent.
type HelperStarted struct {
	ID string
	At time.Time
}

func (e HelperStarted) apply(s *State, _ Trees) Step {
	if s.Started == nil {
		s.Started = map[string]time.Time{}
	}
	s.Started[e.ID] = e.At
	return Nothing
}

// HelperEnded is a sub-agent's wish to end.
type HelperEnded struct {
	ID string
	// Counter is set if its report is false, and names the count of blocks that this adds to.
	Counter   string
	MaxBlocks int
}

func (e HelperEnded) apply(s *State, _ Trees) Step {
	if e.Counter != "" && s.SubtaskBlocks[e.Counter] < e.MaxBlocks && !s.IsPaused() {
		if s.SubtaskBlocks == nil {
			s.SubtaskBlocks = map[string]int{}
		}
		s.SubtaskBlocks[e.Counter]++
		return Block
	}
	// A host has agents of its own, as for a summary, which edit nothing and are never listed.
	if _, started := s.Started[e.ID]; started {
		delete(s.Started, e.ID)
		s.Stray = !s.Working
	} else if slices.Contains(s.Listed, e.ID) {
		s.Ended = with(s.Ended, e.ID)
	}
	return Nothing
}
