package judge

import (
	"reflect"
	"testing"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

func TestTheOrderOfAStop(t *testing.T) {
	const slow = time.Minute
	lint, types, test := facts.Trial{Gate: 0}, facts.Trial{Gate: 1}, facts.Trial{Gate: 2}
	related := facts.Trial{Gate: 2, Only: facts.Related, Wave: 1}
	for name, c := range map[string]struct {
		order   []turn
		failing []facts.Trial
		want    [][]facts.Trial
	}{
		"related tests go before all that may be slow": {
			[]turn{{gate: 0, early: true}, {gate: 1}, {gate: 2}}, nil, [][]facts.Trial{{lint}, {related}, {types}, {test}}},
		"quick gates that only read go side by side": {
			[]turn{{gate: 0, parallel: true}, {gate: 1, parallel: true}, {gate: 2}}, nil, [][]facts.Trial{{related}, {lint, types}, {test}}},
		"slow ones go beside the tests": {
			[]turn{{gate: 0, parallel: true, usual: slow}, {gate: 1, parallel: true, usual: slow}, {gate: 2, usual: slow}}, nil,
			[][]facts.Trial{{related}, {lint, types, test}}},
		"one that was red comes last": {
			[]turn{{gate: 0}, {gate: 2, usual: slow}, {gate: 1, parallel: true, usual: slow, late: true}}, nil,
			[][]facts.Trial{{related}, {lint}, {test}, {types}}},
		"a slow red one is compared after the tests": {
			[]turn{{gate: 0}, {gate: 1}, {gate: 2}}, []facts.Trial{types}, [][]facts.Trial{{related}, {lint}, {types}, {test}}},
	} {
		f := facts.Facts{Rules: rules.Names(), Base: "base", Tree: "tree", RelatedFirst: true}
		for _, kind := range []string{config.KindLint, config.KindTypes, config.KindTest} {
			f.Gates = append(f.Gates, facts.Gate{Spec: config.Gate{Name: kind, Kind: kind}})
		}
		lab := &fakeLab{failing: c.failing, takes: slow}
		l := &loop{facts: f, read: read(&f), lab: lab, accepted: &acceptances{workspace: testkit.NewRepo(t, testkit.Files{"a.go": ""}).Open()}}
		if err := l.settle(t.Context(), soonestFirst(func() []turn { return c.order })); err != nil {
			t.Fatal(err)
		} else if !reflect.DeepEqual(lab.batches, c.want) {
			t.Errorf("%s: ran %v, want %v", name, lab.batches, c.want)
		}
	}
}
