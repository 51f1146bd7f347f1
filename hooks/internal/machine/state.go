// Package machine is a conversation in one work tree as a pure state machine: an event and a state give the next state, and
// the step to take. It reads no file, clock or store.
//
// It keeps one promise. An agent's edit joins a base only once it was judged clean, or a person has accepted or committed it.
// Until then it is in the current turn or in an open one, which is judged again from its own base.
package machine

import (
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
)

// State is stored between two events. Its JSON keys are those of earlier releases.
type State struct {
	// Owner names the conversation, and Turns counts its turns.
	Owner string `json:"owner,omitempty"`
	Turns int    `json:"turns,omitempty"`
	Words

	// Base is the tree from before the turn's work. Origin is the one from before the first turn's.
	Base   evidence.TreeID `json:"base,omitempty"`
	Origin evidence.TreeID `json:"origin,omitempty"`
	// Seen is the tree as the agent left it, when it last came to rest.
	Seen evidence.TreeID `json:"seen,omitempty"`
	// Working says that the agent is not at rest, Waiting that it only waits for helpers, and Unjudged that it rests on work that no judge has seen.
	Working  bool `json:"working,omitempty"`
	Waiting  bool `json:"waiting,omitempty"`
	Unjudged bool `json:"unjudged,omitempty"`
	// Resumed is the tree on which the turn was taken up again. The edits that it holds may be the person's.
	Resumed evidence.TreeID `json:"resumed,omitempty"`
	// Idle is a tree on which a stop that claims nothing needs no judge.
	Idle evidence.TreeID `json:"idle,omitempty"`
	Background

	Blocks   int  `json:"blocks,omitempty"`
	Released bool `json:"released,omitempty"`
	// Asked and Questioned say that the turn was sent back for what its tests did not show, and for an unexplained edit.
	Asked      bool `json:"asked,omitempty"`
	Questioned bool `json:"questioned,omitempty"`
	// SubtaskBlocks counts by sub-agent.
	SubtaskBlocks map[string]int `json:"subtask_blocks,omitempty"`
	// RedStops are the trees of this turn's stops at which a check failed.
	RedStops []evidence.TreeID `json:"red_stops,omitempty"`

	// Open is what earlier turns left in the work tree, in any conversation. Latest is what this turn's latest judgement found.
	Open   []Turn `json:"open,omitempty"`
	Latest *Turn  `json:"left,omitempty"`
	// Announced are the findings that the person has been told of.
	Announced []string `json:"announced,omitempty"`

	// Job is the stop that is being judged in the background, and Late what came of the last one.
	Job  *Job  `json:"job,omitempty"`
	Late *Late `json:"late,omitempty"`

	// stop is the one that is being answered.
	stop Stopped
}

// Background is what goes on while the agent has stopped.
type Background struct {
	// Listed are the helpers that the last stop listed as running. Started are those that were seen to start, on a host that lists none.
	Listed  []string             `json:"listed,omitempty"`
	Started map[string]time.Time `json:"started,omitempty"`
	// Ended are the listed ones that were seen to end. Stray says that one ended while the agent was at rest.
	Ended []string `json:"ended,omitempty"`
	Stray bool     `json:"stray,omitempty"`
	// Waits counts the stops that were put off for the helpers in WaitedFor.
	Waits     int      `json:"waits,omitempty"`
	WaitedFor []string `json:"waited_for,omitempty"`
	// Wakeups identify the prompts that timers will send.
	Wakeups []string `json:"wakeups,omitempty"`
}

// Trees answers questions about trees. A tree never changes, so neither does an answer.
type Trees interface {
	// Transplant makes in base the edits that lead from one tree to another, in some paths or, with nil, in all.
	Transplant(base, from, to evidence.TreeID, only map[string]bool) evidence.TreeID
	SameFile(a, b evidence.TreeID, path string) bool
}

// An Event is something that has happened, with all that must be known of it.
type Event interface {
	apply(*State, Trees) Step
}

// A Step is what is to be done about an event.
type Step int

// The steps.
const (
	Nothing Step = iota
	// Begin: a person has fixed a new base. Continue: they have added to a turn that is not over.
	Begin
	Continue
	// Wait: the stop only waits for helpers. Rest: it needs no judge. Judge: it does.
	Wait
	Rest
	Judge
	// Block and Ask send the agent back. Release lets it go with its work rejected. Tell gives the person the verdict.
	Block
	Ask
	Release
	Tell
)

// Next leaves the given state as it is.
func Next(s State, event Event, trees Trees) (State, Step) {
	s = s.clone()
	step := event.apply(&s, trees)
	return s, step
}

// clone copies what events write to. A list that is not copied here is only ever replaced.
func (s State) clone() State {
	s.Started, s.SubtaskBlocks = maps.Clone(s.Started), maps.Clone(s.SubtaskBlocks)
	s.Open, s.Latest, s.Job, s.Late = slices.Clone(s.Open), copyOf(s.Latest), copyOf(s.Job), copyOf(s.Late)
	return s
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// with appends to a copy.
func with[T any](list []T, more ...T) []T { return slices.Concat(list, more) }

// HasBase is false where the prompt event is not hooked.
func (s State) HasBase() bool { return s.Base != "" }

// IsOver reports whether the turn has ended with all of its work judged.
func (s State) IsOver() bool { return !s.Working && !s.Unjudged }

// OnlyThePersonEdits reports whether whatever has changed since Seen is the person's doing.
func (s State) OnlyThePersonEdits() bool {
	return !s.Working && !s.Stray && len(s.Listed)+len(s.Started) == 0
}

// LeavesSomething reports whether there is work that a person's commit could settle.
func (s State) LeavesSomething() bool { return len(s.Open) > 0 || s.Latest != nil || s.Unjudged }
