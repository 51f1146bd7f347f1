package related

import (
	"maps"
	"slices"

	"github.com/flow/flow/gates/internal/source"
)

// An edit is what the change did to one file of code.
type edit struct {
	*file
	// changed marks the units of the new text that the old one does not have, and gone are the old units that it lost.
	changed []bool
	now     []unit
	gone    []unit
	// assigned are the names that changed lines set outside functions, such as fields and the constants of a class.
	assigned []word
	// terms weighs the plain words on the changed lines and around them.
	terms map[word]float64
	// subjects are the plain words in the names of the changed functions.
	subjects []word
}

// mostEdits bounds the files that are compared with the base. The tests of the others still come early, by their distance.
const mostEdits = 200

func (x *index) edits(changed []*file) (edits []edit) {
	movedFrom := map[string]string{}
	for _, from := range slices.Sorted(maps.Keys(x.Diff.Moved)) {
		movedFrom[x.Diff.Moved[from]] = from
	}
	for _, f := range changed {
		if f.family == nil || len(edits) == mostEdits {
			continue
		}
		old := x.Base.Text(f.path)
		if old == "" && movedFrom[f.path] != "" {
			old = x.Base.Text(movedFrom[f.path])
		}
		edits = append(edits, compare(f, outline(parse(f.path, old)), outline(parse(f.path, x.Tree.Text(f.path)))))
	}
	return edits
}

func compare(f *file, before, after outlined) edit {
	e := edit{file: f, now: after.units, terms: map[word]float64{}}
	oldUnits, oldLines := before.sums()
	newUnits, newLines := after.sums()
	e.changed = missingFrom(oldUnits, newUnits)
	lost := missingFrom(newUnits, oldUnits)
	names := map[word]bool{}
	for _, u := range after.units {
		names[u.Name] = true
	}
	for i, u := range before.units {
		if lost[i] && (u.Name == 0 || !names[u.Name]) {
			e.gone = append(e.gone, u)
		}
	}
	e.noteLines(before, lost, missingFrom(newLines, oldLines))
	e.noteLines(after, e.changed, missingFrom(oldLines, newLines))
	return e
}

// sums hashes the code of each unit, and of each line together with its unit's name. Comments and most layout do not count.
func (o outlined) sums() (units, lines []uint64) {
	const prime = 1099511628211
	units = make([]uint64, len(o.units))
	for i, token := range o.Tokens {
		sum := hash64(token.Text)
		if o.Language.Indented && o.Enclosing(i) < 0 && o.StartsLine(i) {
			sum += uint64(o.Column(i))
		}
		if o.Language.IsDoc != nil && token.Kind == source.String && o.Language.IsDoc(o.File, i) {
			sum = 0
		}
		for len(lines) <= token.Line {
			lines = append(lines, 0)
		}
		at := o.unitAt[i]
		units[at], lines[token.Line] = (units[at]^sum)*prime, (lines[token.Line]^sum+uint64(o.units[at].Name))*prime
	}
	return units, lines
}

// missingFrom marks the sums that others has fewer of.
func missingFrom(others, sums []uint64) []bool {
	left := map[uint64]int{}
	for _, sum := range others {
		left[sum]++
	}
	missing := make([]bool, len(sums))
	for i, sum := range sums {
		missing[i] = left[sum] <= 0 && sum != 0
		left[sum]--
	}
	return missing
}

func (e *edit) noteLines(o outlined, changedUnits, changedLines []bool) {
	const around = 3
	for i, token := range o.Tokens {
		u := o.units[o.unitAt[i]]
		if !changedUnits[o.unitAt[i]] || token.Kind == source.Symbol || u.is(isTest) {
			continue
		}
		if token.Kind == source.Word && wordOf(token.Text) == u.Name {
			e.subjects = appendTerms(e.subjects, token.Text)
		}
		weight := 0.1
		if changedLines[token.Line] {
			weight = 1
			isMember := o.StartsLine(i) && o.Column(i) > 1 && (o.At(i+1) == "," || e.family == golang)
			isSet := o.At(i+1) == "=" || o.At(i+1) == ":" || isMember
			if !u.is(isFunction) && u.Name != 0 && token.Kind == source.Word && isSet && len(token.Text) > 2 {
				e.assigned = append(e.assigned, wordOf(token.Text))
			}
		} else if slices.Contains(changedLines[max(token.Line-around, 0):min(token.Line+around+1, len(changedLines))], true) {
			weight = 0.5
		}
		for _, term := range appendTerms(nil, token.Text) {
			e.terms[term] = max(e.terms[term], weight)
		}
	}
}
