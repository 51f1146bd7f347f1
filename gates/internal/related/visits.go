package related

import (
	"context"
	"slices"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
)

// visitors has the tests that were last seen to run each function, and each file.
type visitors map[word][]word

const lastVisitors = memo.Table[visitors]("related-visitors/1")

// mostVisitors is how many tests may run a thing, and that still say something of each.
const mostVisitors = 24

func visitorOf(pick facts.Pick) word { return wordOf(pick.File + "\x00" + pick.Definition) }

func definitionIn(file string, u unit) word { return wordOf(file)*31 + u.Name + 1 }

// LearnVisits keeps what each test ran, for later rankings.
func LearnVisits(ctx context.Context, c *work.Case, gate config.Gate, visits []facts.Visit) error {
	now, byFile := visitors{}, map[string][]facts.Visit{}
	for _, visit := range visits {
		if visit.Test.File != "" {
			byFile[visit.File] = append(byFile[visit.File], visit)
		}
	}
	if len(byFile) == 0 {
		return nil
	}
	for file, visits := range byFile {
		code, places := outline(parse(file, c.Tree.Text(file))), map[int]word{}
		for i, token := range code.Tokens {
			if u := code.units[code.unitAt[i]]; u.is(isFunction) {
				places[token.Line] = definitionIn(file, u)
			}
		}
		for _, visit := range visits {
			test := visitorOf(visit.Test)
			now.add(wordOf(file), test)
			for _, line := range visit.Lines {
				now.add(places[line], test)
			}
		}
	}
	past, _, err := lastVisitors.Get(ctx, c.Workspace.Store, historyKey(gate))
	if err != nil {
		return err
	}
	const mostPlaces = 50_000
	for place, tests := range past {
		if now[place] == nil && len(now) < mostPlaces {
			now[place] = tests
		}
	}
	return lastVisitors.Put(ctx, c.Workspace.Store, historyKey(gate), now)
}

func (v visitors) add(place, test word) {
	if place != 0 && len(v[place]) < mostVisitors && !slices.Contains(v[place], test) {
		v[place] = append(v[place], test)
	}
}

// of gives the tests that ran any of some places, but for those that most tests run.
func (v visitors) of(places []word) map[word]bool {
	tests := map[word]bool{}
	for _, place := range places {
		if len(v[place]) < mostVisitors {
			for _, test := range v[place] {
				tests[test] = true
			}
		}
	}
	return tests
}
