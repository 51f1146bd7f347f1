package work

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
)

// pairTwins lets each gate that repeats a test gate take that gate's run.
func pairTwins(gates []Gate) {
	for i := range gates {
		for j := range gates {
			// A step between them may be the reason for running the suite again.
			between := gates[min(i, j):max(i, j)]
			if i == j || slices.ContainsFunc(between[1:], func(g Gate) bool { return MayPrepare(g.Spec) && g.sole != gates[i].sole }) {
				continue
			}
			if standsFor(gates[j], gates[i]) {
				gates[i].Twins, gates[i].HasTwin, gates[j].HasTwin = append(gates[i].Twins, j), true, true
			}
		}
	}
}

// MayPrepare reports whether a gate may be there to make something for the others.
func MayPrepare(gate config.Gate) bool {
	return !gate.Parallel && (gate.Kind == config.KindBuild || gate.Kind == config.KindCheck)
}

func standsFor(suite, other Gate) bool {
	a, b := suite.Spec, other.Spec
	kinds := a.Kind == config.KindTest && (b.Kind == config.KindTest || b.Kind == config.KindCheck)
	return kinds && suite.sole == other.sole && alike(a, b) && a.Report == b.Report && a.Holdout == b.Holdout && slices.Equal(a.Paths, b.Paths)
}

func alike(a, b config.Gate) bool { return a.Dir == b.Dir && maps.Equal(a.Env, b.Env) }

// Overlaps names each test gate whose work another one plainly does too, though both have to be run.
func (w *Work) Overlaps(gates []config.Gate) (overlaps []string) {
	gates = lists.Filter(gates, func(g config.Gate) bool { return !g.Holdout })
	if len(gates) < 2 {
		return nil
	}
	traces := lists.Map(gates, func(g config.Gate) *detect.Trace { return all.Ecosystems().Detect().Trace(w.Tree, g) })
	sole := func(i int) string { return cmp.Or(traces[i].Sole(gates[i].Run), gates[i].Run) }
	covers := func(wide, narrow int) bool {
		everywhere := len(gates[wide].When) == 0 || slices.Equal(gates[wide].When, gates[narrow].When)
		return everywhere && alike(gates[wide], gates[narrow]) && detect.Includes(traces[wide].Steps, traces[narrow].Steps)
	}
	for i, gate := range gates {
		for j, wide := range gates {
			if traces[i].HasKind(config.KindTest) && sole(i) != sole(j) && covers(j, i) && (j < i || !covers(i, j)) {
				overlaps = append(overlaps, fmt.Sprintf("%s also runs all the tests of %s, so they run twice; consider removing %[2]s", wide.Name, gate.Name))
				break
			}
		}
	}
	return overlaps
}
