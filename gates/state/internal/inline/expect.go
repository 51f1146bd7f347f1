// Package inline compares the rows of a query with what a person wrote under `expect:`.
package inline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/gates/state/internal/cell"
	"github.com/flow/flow/gates/state/internal/source"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// ShownRows is the most rows that a report lists.
const ShownRows = 10

const shownBytes = 200

// Rows reads an expectation as rows, each a value, a list of values or an object of named values.
func Rows(expect jsonv.Value, columns int) []jsonv.Value {
	flatRow := columns > 1 && len(expect.Items) == columns && !slices.ContainsFunc(expect.Items, jsonv.Value.Structured)
	if expect.Kind != jsonv.Array || flatRow {
		return []jsonv.Value{expect}
	}
	return expect.Items
}

// Difference says how the answer departs from the wanted rows. It is empty if they agree.
func Difference(want []jsonv.Value, answer *source.Answer, ordered bool) string {
	if answer.More || len(want) != len(answer.Rows) {
		return fmt.Sprintf("expected %s, got %s", plain.Count(len(want), "row"), count(answer))
	}
	// owner[j] is the wanted row that the observed row j stands for, plus one.
	owner := make([]int, len(want))
	var assign func(i int, tried map[int]bool) bool
	assign = func(i int, tried map[int]bool) bool {
		for _, displace := range []bool{false, true} {
			for j, row := range answer.Rows {
				if (owner[j] != 0) != displace || tried[j] || !rowMatches(want[i], answer, row) {
					continue
				}
				if tried[j] = true; !displace || assign(owner[j]-1, tried) {
					owner[j] = i + 1
					return true
				}
			}
		}
		return false
	}
	for i := range want {
		if ordered && !rowMatches(want[i], answer, answer.Rows[i]) {
			return fmt.Sprintf("row %d is %s, not %s", i+1, showRow(answer, answer.Rows[i], want[i].Kind == jsonv.Object), showWanted(want[i]))
		} else if !ordered && !assign(i, map[int]bool{}) {
			return "no row is " + showWanted(want[i])
		}
	}
	return ""
}

func rowMatches(want jsonv.Value, answer *source.Answer, row []cell.Cell) bool {
	if !want.Structured() {
		return len(row) == 1 && matches(want, row[0])
	} else if want.Kind == jsonv.Array && len(want.Items) != len(row) {
		return false
	}
	for i, item := range want.Items {
		if want.Kind == jsonv.Object {
			i = answer.Column(item.Key)
		}
		if i < 0 || !matches(item, row[i]) {
			return false
		}
	}
	return true
}

// matches also accepts a value as the database's client prints it, since YAML's types are often an accident.
func matches(want jsonv.Value, stored cell.Cell) bool {
	return stored.Equals(want) || !want.Absent() && !want.Structured() && stored.Kind != cell.Null && want.Text == stored.Text
}

func count(answer *source.Answer) string {
	if answer.More {
		return "more than " + plain.Count(len(answer.Rows), "row")
	}
	return plain.Count(len(answer.Rows), "row")
}

// Expected shows wanted rows.
func Expected(want []jsonv.Value) string {
	return showAll(want, plain.Count(len(want), "row"), showWanted)
}

// Observed shows an answer, with the names of its columns if named.
func Observed(answer *source.Answer, named bool) string {
	return showAll(answer.Rows, count(answer), func(row []cell.Cell) string { return showRow(answer, row, named) })
}

func showAll[Row any](rows []Row, total string, show func(Row) string) string {
	switch len(rows) {
	case 0:
		return "no rows"
	case 1:
		return show(rows[0])
	}
	shown := lists.Map(rows[:min(len(rows), ShownRows)], show)
	if len(rows) > ShownRows {
		shown = append(shown, "…")
	}
	return total + ": " + strings.Join(shown, ", ")
}

func showWanted(want jsonv.Value) string {
	if !want.Structured() {
		return showCell(cell.FromJSON(want))
	}
	return tuple(lists.Map(want.Items, func(item jsonv.Value) string {
		return labelled(item.Key, want.Kind == jsonv.Object, cell.FromJSON(item))
	}))
}

func showRow(answer *source.Answer, row []cell.Cell, named bool) string {
	var cells []string
	for i, stored := range row {
		cells = append(cells, labelled(answer.Columns[i], named, stored))
	}
	return tuple(cells)
}

func labelled(name string, named bool, c cell.Cell) string {
	if named {
		return name + ": " + showCell(c)
	}
	return showCell(c)
}

func tuple(cells []string) string {
	if len(cells) == 1 {
		return cells[0]
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

// showCell quotes text that would be invisible or be taken for something else.
func showCell(c cell.Cell) string {
	text := c.String()
	if c.Kind == cell.Text && (text == "" || text == "NULL" || text == "no rows" || text != plain.Line(text, len(text))) {
		text = jsonv.Str(text).String()
	}
	return plain.Head(mask.Default().String(text), shownBytes)
}
