package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
)

// A Unit is one inferred check. It has no Kind if nothing could be inferred.
type Unit struct {
	Call, Table string
	// Kind is sql_row, sql_row_absent or related_exists.
	Kind string
	// Identity and Fields are values named by their columns.
	Identity, Fields []jsonv.Value
	// Code and Doubt say why the unit cannot pass, though it may still fail.
	Code, Doubt string
}

// Units infers the checks of one call.
func Units(call Call, tables []*Table) []Unit {
	leaves, cut := flatten(call.Params)
	var units []Unit
	doubt := func(code, format string, args ...any) {
		units = append(units, Unit{Call: call.Name, Code: code, Doubt: fmt.Sprintf(format, args...)})
	}
	if cut {
		doubt("MAPPING_TOO_LARGE", "the parameters go past %d values or %d levels", maxNodes, maxDepth)
	}
	named, score, runnerUp := bestTable(tables, words(call.Name))
	confident := score >= 0.55 && score-runnerUp > 0.08
	if !confident {
		named = nil
	}
	rows, homeless := split(leaves, tables, named)
	for _, r := range rows {
		units = append(units, r.units(call.Name)...)
	}
	switch {
	case len(rows) > 0 && !homeless:
	case confident:
		doubt("MAPPING_NO_UNIQUE_KEY", "the call has no parameter to find a row of %s by", named.Name)
	case score < 0.55:
		doubt("MAPPING_LOW_CONFIDENCE", "no table matches the tool's name")
	default:
		doubt("MAPPING_AMBIGUOUS", "several tables match the tool's name")
	}
	return units
}

// A row is the parameters that seem to describe one row of a table.
type row struct {
	table  *Table
	group  int
	leaves []leaf
}

// split deals the leaves out to rows, and says whether some had no table to go to.
func split(leaves []leaf, tables []*Table, named *Table) (rows []*row, homeless bool) {
	for _, l := range leaves {
		table := named
		if len(l.path) > 1 {
			if own, score, _ := bestTable(tables, l.path[:1]); score >= 0.6 {
				table, l.path = own, l.path[1:]
			}
		}
		if table == nil {
			homeless = true
			continue
		}
		at := slices.IndexFunc(rows, func(r *row) bool { return r.table == table && r.group == l.group })
		if at < 0 {
			at, rows = len(rows), append(rows, &row{table: table, group: l.group})
		}
		rows[at].leaves = append(rows[at].leaves, l)
	}
	return rows, homeless
}

// match gives each column its best parameter, each parameter at most once. It counts those left over.
func (r *row) match() (matched []jsonv.Value, unmatched int) {
	type candidate struct {
		score  float64
		leaf   int
		column string
	}
	var candidates []candidate
	for i, l := range r.leaves {
		for _, column := range r.table.Columns {
			score := max(columnScore(l.path[len(l.path)-1], column, r.table.Name), columnScore(strings.Join(l.path, "_"), column, r.table.Name))
			if score > 0 {
				// Of two parameters with one name, the outer is likelier to be the row's own.
				candidates = append(candidates, candidate{score - float64(len(l.path))/1000, i, column})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return int((b.score - a.score) * 1e6) })
	used := map[int]bool{}
	for _, c := range candidates {
		if !used[c.leaf] && jsonv.Obj(matched...).Get(c.column).Kind == jsonv.Missing {
			used[c.leaf], matched = true, append(matched, r.leaves[c.leaf].value.As(c.column))
		}
	}
	return matched, len(r.leaves) - len(used)
}

func (r *row) units(call string) []Unit {
	matched, unmatched := r.match()
	unit := Unit{Call: call, Table: r.table.Name}
	at := r.table.keyIn(jsonv.Obj(matched...))
	for _, value := range matched {
		if at >= 0 && slices.Contains(r.table.Keys[at], value.Key) {
			unit.Identity = append(unit.Identity, value)
		} else {
			unit.Fields = append(unit.Fields, value)
		}
	}
	deletes := slices.ContainsFunc(words(call), func(word string) bool {
		return slices.Contains([]string{"delete", "remove", "destroy", "purge", "erase"}, word)
	})
	switch {
	case at < 0:
		unit.Code, unit.Doubt = "MAPPING_NO_UNIQUE_KEY", "the parameters do not give a whole key of "+r.table.Name
	case deletes:
		unit.Kind, unit.Fields = "sql_row_absent", nil
	case len(unit.Fields) == 0 && unmatched > 0:
		unit.Kind, unit.Code, unit.Doubt = "sql_row", "MAPPING_NO_FIELDS", "the row is there, but no other parameter matches a column of "+r.table.Name
	default:
		unit.Kind = "sql_row"
	}
	units := []Unit{unit}
	for _, value := range matched {
		if !deletes && !value.Absent() && slices.Contains(r.table.References, value.Key) {
			units = append(units, Unit{Call: call, Table: r.table.Name, Kind: "related_exists", Identity: []jsonv.Value{value}})
		}
	}
	return units
}
