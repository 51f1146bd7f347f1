package machine

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/prose"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	_ = flag.Set("rapid.steps", "60")
	_ = flag.Set("rapid.shrinktime", "5s")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A story is a world with the truth about it. One conversation acts at a time.
type story struct {
	*world
	edits int
	// agentActs says that the agent is between a prompt and a stop that let it go. unlisted are helpers on a host that lists none.
	agentActs bool
	unlisted  []string
	// owed are the agent's bad edits that no person has settled. clearly are the person's, made where nobody else could have.
	owed, clearly, sinceRest map[string]bool
	sentBack                 int
}

func (s *story) edit(t *rapid.T, by string) string {
	s.edits++
	file := fmt.Sprint(by, "-", rapid.SampledFrom([]string{"work", "work", "skip", "red"}).Draw(t, "edit"), s.edits)
	s.add(file)
	return file
}

func (s *story) prompt(t *rapid.T) {
	committed := s.states[s.holder].OnlyThePersonEdits() && rapid.IntRange(0, 5).Draw(t, "commits") == 5
	if committed {
		clear(s.owed)
	}
	if s.states[s.holder].OnlyThePersonEdits() && !s.Working {
		maps.Copy(s.clearly, s.sinceRest)
	}
	s.world.prompt(rapid.SampledFrom([]string{"Do this.", "Do that.", "What is this?"}).Draw(t, "prompt"), committed)
	s.agentActs, s.sentBack, s.sinceRest = true, 0, map[string]bool{}
}

func (s *story) stop(t *rapid.T, reached map[Step]bool) {
	if !s.agentActs {
		t.Skip()
	}
	s.trouble = rapid.SampledFrom([]string{"", "", "", "", "slow", "fault"}).Draw(t, "trouble")
	stance := rapid.SampledFrom([]prose.Stance{prose.Completion, prose.Completion, prose.Neutral, prose.Question, prose.Admission}).Draw(t, "stance")
	step := s.world.stop(stance, rapid.Bool().Draw(t, "says waiting"))
	reached[step] = true
	if s.agentActs = step == Block || step == Ask; !s.agentActs {
		s.sentBack = 0
	} else if s.sentBack++; s.sentBack > maxBlocks || stance == prose.Question || s.IsPaused() {
		t.Fatalf("sent back %d times, after a %s, with the pause %q", s.sentBack, stance, s.Pause.Scope)
	}
	if s.result.Verdict == evidence.Verified && len(s.owed) > 0 {
		t.Fatalf("verified with %v", s.owed)
	}
	for _, found := range s.result.Findings {
		if s.clearly[found.File] {
			t.Fatalf("the person's %s is held against the agent", found.File)
		}
	}
}

// notByPrompt sends an event that must leave the base and the task alone.
func (s *story) notByPrompt(t *rapid.T, event Event) {
	base, task := s.Base, s.Task()
	if s.send(event); s.Base != base || s.Task() != task {
		t.Fatalf("%T moved the base or the task", event)
	}
}

// check holds the promise: whatever the next prompt brings, some base lacks each of the agent's bad edits.
func (s *story) check(t *rapid.T) {
	for _, owner := range []string{"a", "b", "new"} {
		ahead := s.states[owner]
		if ahead.Owner = owner; owner != s.holder {
			ahead, _ = Next(ahead, Inherited{From: s.states[s.holder], Tree: s.tree, AtPrompt: true}, sets{})
		}
		ahead, _ = Next(ahead, Prompted{Text: "Go on.", Tree: s.tree, At: time.Unix(0, 0)}, sets{})
		for file := range s.owed {
			if has(ahead.Base, file) && !slices.ContainsFunc(ahead.Open, func(turn Turn) bool { return !has(turn.Base, file) }) {
				t.Fatalf("a prompt to %s would put %s into every base", owner, file)
			}
		}
	}
}

func TestNoOrderOfEventsPutsAnAgentsBadEditIntoTheBase(t *testing.T) {
	reached := map[Step]bool{}
	rapid.Check(t, func(t *rapid.T) {
		s := &story{world: newWorld(t), owed: map[string]bool{}, clearly: map[string]bool{}, sinceRest: map[string]bool{}}
		s.prompt(t)
		only := func(t *rapid.T, possible bool) {
			if !possible {
				t.Skip()
			}
		}
		agentEdits := func(t *rapid.T) {
			only(t, s.agentActs || len(s.helpers)+len(s.unlisted) > 0)
			if file := s.edit(t, "agent"); !strings.Contains(file, "work") {
				s.owed[file] = true
			}
		}
		settle := func(how func(file string)) func(*rapid.T) {
			return func(t *rapid.T) {
				only(t, len(s.owed) > 0 && s.agentActs)
				file := rapid.SampledFrom(slices.Sorted(maps.Keys(s.owed))).Draw(t, "file")
				how(file)
				delete(s.owed, file)
			}
		}
		stop := func(t *rapid.T) { s.stop(t, reached) }
		t.Repeat(map[string]func(*rapid.T){
			"": s.check, "prompt": s.prompt, "stop": stop, "stop again": stop, "agent edits": agentEdits, "agent edits more": agentEdits,
			"agent fixes":    settle(s.remove),
			"person accepts": settle(func(file string) { s.accepted[file] = true }),
			"person edits": func(t *rapid.T) {
				only(t, !s.agentActs)
				s.sinceRest[s.edit(t, "person")] = true
			},
			"notice": func(t *rapid.T) {
				s.notByPrompt(t, Notified{Tree: s.tree, ByTimer: rapid.Bool().Draw(t, "by timer")})
				s.agentActs, s.sinceRest = true, map[string]bool{}
			},
			"helper starts": func(t *rapid.T) {
				if only(t, s.agentActs); rapid.Bool().Draw(t, "is listed") {
					s.helpers = append(slices.Clone(s.helpers), fmt.Sprint(s.edits))
				} else if id := fmt.Sprint("unlisted", s.edits); !slices.Contains(s.unlisted, id) {
					s.unlisted = append(s.unlisted, id)
					s.notByPrompt(t, HelperStarted{ID: id, At: time.Unix(0, 0)})
				}
			},
			"helpers end": func(t *rapid.T) {
				for _, id := range slices.Concat(s.helpers, s.unlisted) {
					s.notByPrompt(t, HelperEnded{ID: id})
				}
				s.helpers, s.unlisted = nil, nil
			},
			"cancel": func(t *rapid.T) {
				only(t, s.agentActs && len(s.helpers) == 0)
				s.notByPrompt(t, Interrupted{s.tree})
				s.agentActs = false
			},
			"pause": func(t *rapid.T) {
				s.notByPrompt(t, Paused{Scope: rapid.SampledFrom([]Scope{Off, Off, ForTurn, ForConversation}).Draw(t, "scope")})
			},
			"another conversation": func(t *rapid.T) {
				s.switchTo(rapid.SampledFrom([]string{"a", "b", fmt.Sprint("c", s.edits)}).Draw(t, "owner"))
				s.unlisted = nil
				s.prompt(t)
			},
		})
	})
	if len(reached) < 6 {
		t.Errorf("the stops reached only the steps %v", reached)
	}
}
