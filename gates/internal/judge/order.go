package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

// A turn is a gate's place in the order of a stop.
type turn struct {
	gate int
	// usual is zero for a gate that has never run.
	usual    time.Duration
	parallel bool
	// early gates go before the related tests: they are quick, or the tests may need what they build.
	early bool
	// late gates were red on the base, so that their failure would most likely block nothing.
	late bool
}

// soonestFirst is for someone who waits. It looks into each failure before it goes on, and stops at one that rejects.
func soonestFirst(order func() []turn) schedule {
	return func(result evidence.Result, wanted []facts.Trial) []facts.Trial {
		if !slices.ContainsFunc(wanted, facts.Trial.IsFirstRun) {
			return nil
		}
		waiting := lists.Filter(order(), func(t turn) bool { return slices.Contains(wanted, facts.Trial{Gate: t.gate}) })
		testsWait := slices.ContainsFunc(waiting, func(t turn) bool { return result.Gates[t.gate].Kind == config.KindTest })
		for i, gate := range result.Gates {
			isSlowLint := onlyReads(gate.Kind) && gate.DurationMS > lab.Quick.Milliseconds()
			if gate.Outcome != evidence.Failed || isSlowLint && testsWait {
				continue
			} else if at := slices.IndexFunc(wanted, func(t facts.Trial) bool { return t.Gate == i && !t.IsFirstRun() }); at >= 0 {
				return wanted[at : at+1]
			} else if slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool {
				return finding.Rejects(f) && f.Gate == gate.Name && !finding.Claim.Has(f)
			}) {
				return nil
			}
		}
		if early := lists.Filter(waiting, func(t turn) bool { return t.early }); len(early) > 0 {
			return together(early)
		}
		for _, next := range waiting {
			if at := slices.IndexFunc(wanted, func(t facts.Trial) bool { return t.Gate == next.gate && t.Wave > 0 }); at >= 0 {
				return wanted[at : at+1]
			}
		}
		return together(lists.Filter(waiting, func(t turn) bool { return t.late == waiting[0].late }))
	}
}

// together picks the next gate, and those that can run beside it without holding back its answer for long.
func together(waiting []turn) []facts.Trial {
	first := waiting[0]
	isQuick := func(t turn) bool { return t.usual < lab.Quick }
	beside := lists.Filter(waiting, func(t turn) bool { return t.parallel && (!isQuick(first) || first.parallel && isQuick(t)) })
	var shade time.Duration
	for _, t := range beside {
		if !isQuick(t) {
			shade = max(shade, t.usual)
		}
	}
	for _, t := range waiting {
		if !t.parallel && (shade > 0 || t == first) {
			beside, shade = append(beside, t), shade-t.usual
		}
	}
	return lists.Map(beside, func(t turn) facts.Trial { return facts.Trial{Gate: t.gate} })
}

func onlyReads(kind string) bool { return kind == config.KindLint || kind == config.KindTypes }

// guesses order the gates that have never run.
var guesses = map[string]time.Duration{config.KindLint: 1, config.KindTypes: 2, config.KindBuild: 3, config.KindCheck: 4, config.KindTest: 5}

// byCost lists the gates from the cheapest. In a monorepo, those of the projects that the work touched come first.
func byCost(ctx context.Context, c *work.Case, l *lab.Lab) (order []turn) {
	costs, ranks, slowestBuild := map[int]time.Duration{}, map[int]int{}, time.Duration(0)
	for i, gate := range c.Gates {
		spec := gate.Spec
		t := turn{gate: i, usual: l.Usual(ctx, i), parallel: spec.Parallel && c.OnDisk, late: onlyReads(spec.Kind) && l.WasRedOnBase(ctx, spec)}
		if costs[i] = cmp.Or(t.usual, guesses[spec.Kind]*time.Second); spec.Kind == config.KindBuild {
			slowestBuild = max(slowestBuild, costs[i])
		} else if !spec.Parallel && spec.Kind != config.KindLint {
			// It may need what an earlier build makes.
			costs[i] = max(costs[i], slowestBuild)
		}
		touched := slices.ContainsFunc(c.Changes, func(change evidence.Change) bool { return strings.HasPrefix(change.Path, spec.Dir+"/") })
		if t.late {
			ranks[i] = 2
		} else if spec.Dir != "" && spec.Kind != config.KindBuild && !touched {
			ranks[i] = 1
		}
		t.early = ranks[i] == 0 && t.usual > 0 && costs[i] < lab.Quick && spec.Kind != config.KindTest || l.Prepares(ctx, i)
		order = append(order, t)
	}
	slices.SortStableFunc(order, func(a, b turn) int {
		return cmp.Or(ranks[a.gate]-ranks[b.gate], cmp.Compare(costs[a.gate], costs[b.gate]))
	})
	return order
}
