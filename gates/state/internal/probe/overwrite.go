package probe

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
)

// Overwrites knows the last step to write each row, field and total, so that earlier ones need not hold any more.
// That is sound because the last step is itself checked.
type Overwrites map[target]int64

// A target is a field of a row, or one of two marks that no column can be named.
type target struct{ row, field string }

const written, deleted = "(written)", "(deleted)"

func (p Part) rowKey() string {
	var pairs []string
	for _, pair := range p.Get("identityEq").Items {
		value := pair.Get("value")
		if value.Kind == jsonv.Number {
			value = jsonv.Str(value.String())
		}
		pairs = append(pairs, pair.Get("column").Text+"="+value.String())
	}
	slices.Sort(pairs)
	return p.text("table") + " " + strings.Join(pairs, " ")
}

func (p Part) isTotal() bool { return p.Check == aggregate || p.Check == joinCount }

// totalKey is what is counted or summed, apart from what it should come to.
func (p Part) totalKey() string {
	return jsonv.Obj(slices.DeleteFunc(slices.Clone(p.Items), func(member jsonv.Value) bool { return member.Key == "id" || member.Key == "expect" })...).String()
}

// Note records a part. Steps must come in order.
func (o Overwrites) Note(seq int64, p Part) {
	if p.Check == rowAbsent && len(p.Get("filterEq").Items) == 0 {
		o[target{p.rowKey(), deleted}] = seq
	} else if p.isTotal() && p.At("/expect/op").Text == "eq" {
		o[target{p.totalKey(), written}] = seq
	} else if p.Check == row {
		key := p.rowKey()
		o[target{key, written}] = seq
		for _, field := range p.Get("requiredFields").Items {
			o[target{key, strings.ToLower(field.Key)}] = seq
		}
	}
}

// Remainder gives what of a part must still hold. If nothing must, it gives the outcome instead.
func (o Overwrites) Remainder(seq int64, p Part) (Part, *Outcome) {
	var key, undone string
	switch {
	case o == nil:
		return p, nil
	case p.Check == row:
		key, undone = p.rowKey(), deleted
	case p.Check == rowAbsent:
		key, undone = p.rowKey(), written
	case p.isTotal():
		key, undone = p.totalKey(), written
	default:
		return p, nil
	}
	if later := o[target{key, undone}]; later > seq {
		return p, &Outcome{Status: Verified, Evidence: jsonv.Obj(jsonv.Int(later).As("supersededBySeq"))}
	}
	p.Items = slices.Clone(p.Items)
	for i, member := range p.Items {
		if member.Key == "requiredFields" {
			p.Items[i].Items = slices.DeleteFunc(slices.Clone(member.Items), func(field jsonv.Value) bool {
				return o[target{key, strings.ToLower(field.Key)}] > seq
			})
		}
	}
	return p, nil
}
