package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
)

// A runner is the lab, as the loop needs it.
type runner interface {
	Run(context.Context, *facts.Facts, []facts.Trial) ([]facts.Run, error)
}

// A loop adds runs to the facts.
type loop struct {
	facts    facts.Facts
	read     rules.Context
	lab      runner
	accepted *acceptances
}

// A schedule picks what to run next from the trials that the rules want. Picking none ends the loop.
type schedule func(result evidence.Result, wanted []facts.Trial) []facts.Trial

func (l *loop) settle(ctx context.Context, next schedule) error {
	for {
		result, wanted := rules.Decide(l.facts, l.read)
		// An accepted finding no longer rejects, which can make more trials worth running.
		if added, err := l.accepted.addTo(ctx, &l.facts, result.Findings); err != nil {
			return err
		} else if added {
			continue
		}
		trials := next(result, wanted)
		if len(trials) == 0 {
			return nil
		}
		runs, err := l.lab.Run(ctx, &l.facts, trials)
		if err != nil {
			return err
		}
		for i, trial := range trials {
			l.facts.Add(trial, runs[i])
		}
	}
}

// finish runs the comparisons, and gives the result with the facts as they are to be stored.
func (l *loop) finish(ctx context.Context) (evidence.Result, []byte, error) {
	if err := l.settle(ctx, comparisons); err != nil {
		return evidence.Result{}, nil, err
	}
	return seal(l.accepted.workspace.Store, l.facts, &l.read)
}

// comparisons are made one at a time, since each may make the next needless.
func comparisons(_ evidence.Result, wanted []facts.Trial) []facts.Trial {
	wanted = slices.DeleteFunc(wanted, facts.Trial.IsFirstRun)
	return wanted[:min(1, len(wanted))]
}

// firstRuns takes all gates at once, except at the hook, where someone is waiting.
func firstRuns(ctx context.Context, c *work.Case, l *lab.Lab) schedule {
	if c.Input.Door == config.DoorHook {
		return cheapestFirst(sync.OnceValue(func() []int { return byCost(ctx, c, l) }))
	}
	return allAtOnce
}

func allAtOnce(_ evidence.Result, wanted []facts.Trial) []facts.Trial {
	return slices.DeleteFunc(wanted, func(t facts.Trial) bool { return !t.IsFirstRun() })
}

// cheapestFirst looks into each red gate before it starts the next, and stops at one that rejects the work.
func cheapestFirst(order func() []int) schedule {
	return func(result evidence.Result, wanted []facts.Trial) []facts.Trial {
		if !slices.ContainsFunc(wanted, facts.Trial.IsFirstRun) {
			return nil
		}
		for i, gate := range result.Gates {
			if gate.Outcome != evidence.Failed {
				continue
			} else if at := slices.IndexFunc(wanted, func(t facts.Trial) bool { return t.Gate == i }); at >= 0 {
				return wanted[at : at+1]
			} else if slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool {
				return finding.Rejects(f) && f.Gate == gate.Name && !finding.Claim.Has(f)
			}) {
				return nil
			}
		}
		next := slices.IndexFunc(order(), func(gate int) bool { return slices.Contains(wanted, facts.Trial{Gate: gate}) })
		return []facts.Trial{{Gate: order()[next]}}
	}
}

// guesses order the gates that have never run.
var guesses = map[string]time.Duration{config.KindLint: 1, config.KindTypes: 2, config.KindBuild: 3, config.KindCheck: 4, config.KindTest: 5}

// byCost lists the gates from the cheapest. In a monorepo, those of the projects that the work touched come first.
func byCost(ctx context.Context, c *work.Case, l *lab.Lab) (order []int) {
	costs, elsewhere, slowestBuild := map[int]time.Duration{}, map[int]int{}, time.Duration(0)
	for i, gate := range c.Gates {
		spec := gate.Spec
		order, costs[i] = append(order, i), cmp.Or(l.LastDuration(ctx, spec), guesses[spec.Kind]*time.Second)
		if spec.Kind == config.KindBuild {
			slowestBuild = max(slowestBuild, costs[i])
		} else if !spec.Parallel && spec.Kind != config.KindLint {
			// It may need what an earlier build makes.
			costs[i] = max(costs[i], slowestBuild)
		}
		touched := slices.ContainsFunc(c.Changes, func(change evidence.Change) bool { return strings.HasPrefix(change.Path, spec.Dir+"/") })
		if spec.Dir != "" && spec.Kind != config.KindBuild && !touched {
			elsewhere[i] = 1
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(elsewhere[a]-elsewhere[b], cmp.Compare(costs[a], costs[b])) })
	return order
}
