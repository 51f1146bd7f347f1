package rules

import (
	"maps"
	"slices"
	"strconv"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

// mostRows bounds the pairing, whose time grows with the square of a table.
const mostRows = 2000

// alignRows gives the old rows of a test table the names that they have now. Runners name some rows
// by position, as in test_add[args1] and TestAdd/#01, so one more row or one fewer renames those after it.
func alignRows(gate facts.Gate) facts.Gate {
	old := gate.Runs[facts.OldChecks]
	if !usable(old) {
		old = gate.Runs[facts.Base]
	}
	if !usable(old) || !usable(&gate.Now) {
		return gate
	}
	renames, tables := map[testID]string{}, tablesOf(&gate.Now)
	for table, before := range tablesOf(old) {
		if now := tables[table]; len(now) != len(before) && len(now) > 0 && len(now)+len(before) <= mostRows {
			pairRows(before, now, renames)
		}
	}
	if len(renames) == 0 {
		return gate
	}
	gate.Runs = maps.Clone(gate.Runs)
	for _, mix := range []facts.Mix{facts.Base, facts.OldChecks} {
		if run := gate.Runs[mix]; run != nil {
			renamed := *run
			renamed.Report.Tests = slices.Clone(run.Report.Tests)
			for i, test := range run.Report.Tests {
				if name, ok := renames[idOf(test)]; ok {
					renamed.Report.Tests[i].Name = name
				}
			}
			gate.Runs[mix] = &renamed
		}
	}
	return gate
}

// A row is a test of a table, with its name less its position.
type row struct {
	facts.Test
	values string
}

// tablesOf lists the tables whose rows all carry their position.
func tablesOf(run *facts.Run) map[testID][]row {
	families := map[testID][]facts.Test{}
	for _, test := range run.Report.Tests {
		if id := (testID{test.Suite, family(test)}); id.name != "" {
			families[id] = append(families[id], test)
		}
	}
	tables := map[testID][]row{}
	for id, tests := range families {
		for first := range 2 {
			if rows := positioned(tests, first); rows != nil {
				tables[id] = rows
			}
		}
	}
	return tables
}

func positioned(tests []facts.Test, first int) []row {
	var rows []row
	for i, test := range tests {
		own := test.Name[len(family(test)):]
		places := numbers().FindAllStringIndex(own, -1)
		at := slices.IndexFunc(places, func(place []int) bool {
			n, err := strconv.Atoi(own[place[0]:place[1]])
			return err == nil && n == first+i
		})
		if at < 0 {
			return nil
		}
		rows = append(rows, row{test, own[:places[at][0]] + own[places[at][1]:]})
	}
	return rows
}

// pairRows matches on the surest likeness first. A red row that is left over takes a green one's
// name, and so shows as passing only because it was edited.
func pairRows(before, now []row, renames map[testID]string) {
	taken := make([]bool, len(now))
	failure := func(r row) string { return linePlaces().ReplaceAllString(r.Message, "") }
	for _, alike := range []func(a, b row) bool{
		func(a, b row) bool { return a.values == b.values && a.Status == b.Status && failure(a) == failure(b) },
		func(a, b row) bool { return a.values == b.values },
		func(a, b row) bool { return b.Status == facts.Passed },
	} {
		for _, old := range before {
			for i := 0; i < len(now) && renames[idOf(old.Test)] == ""; i++ {
				if !taken[i] && alike(old, now[i]) {
					renames[idOf(old.Test)], taken[i] = now[i].Name, true
				}
			}
		}
	}
	for _, old := range before {
		if renames[idOf(old.Test)] == "" && slices.ContainsFunc(now, func(r row) bool { return r.Name == old.Name }) {
			renames[idOf(old.Test)] = old.Name + " (as numbered on the base)"
		}
	}
}

var linePlaces = lazy.Regexp(`:\d+`)
