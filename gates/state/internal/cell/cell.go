// Package cell holds a value read from a database, and says which expected values equal it.
package cell

import (
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/internal/jsonv"
)

// A Kind says how a stored value compares.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Integer
	Float
	// Decimal is a Postgres bigint or numeric, which compares as its text.
	Decimal
	Text
	// Time is a Postgres date or timestamp.
	Time
	// JSON is a Postgres json or jsonb value.
	JSON
	// Opaque is a blob, an array or an interval.
	Opaque
)

// A Cell is one stored value.
type Cell struct {
	Kind Kind
	// Text is the value as the database's own client prints it.
	Text string
}

// FromJSON makes the cell that compares as a JSON value does.
func FromJSON(v jsonv.Value) Cell {
	switch v.Kind {
	case jsonv.Missing, jsonv.Null:
		return Cell{}
	case jsonv.Bool:
		return Cell{Bool, v.Text}
	case jsonv.Number:
		return Cell{Integer, v.Text}
	case jsonv.String:
		return Cell{Text, v.Text}
	default:
		return Cell{JSON, v.String()}
	}
}

// String shows the value to a person.
func (c Cell) String() string {
	if c.Kind == Null {
		return "NULL"
	}
	return c.Text
}

// Value gives the nearest JSON value.
func (c Cell) Value() jsonv.Value {
	switch _, numeric := c.Number(); {
	case c.Kind == Null:
		return jsonv.Value{Kind: jsonv.Null}
	case c.Kind == Bool:
		return jsonv.Value{Kind: jsonv.Bool, Text: strconv.FormatBool(c.Text[0] == 't')}
	case numeric && c.Kind != Decimal:
		return jsonv.Value{Kind: jsonv.Number, Text: c.Text}
	case c.Kind == JSON:
		if document, err := jsonv.Parse(c.Text); err == nil {
			return document
		}
	}
	return jsonv.Str(c.Text)
}

// Number gives the literal of a finite number.
func (c Cell) Number() (string, bool) {
	return c.Text, (c.Kind == Integer || c.Kind == Float || c.Kind == Decimal) && jsonv.IsNumber(c.Text)
}

// Readable reports whether the cell is a scalar that can be compared.
func (c Cell) Readable() bool {
	return c.Kind != Opaque && (c.Kind != JSON || !c.Value().Structured())
}

// Equals reports whether the cell holds the expected value. An array or object equals the same JSON document.
func (c Cell) Equals(want jsonv.Value) bool {
	if want.Structured() {
		document, err := jsonv.Parse(c.Text)
		return (c.Kind == JSON || c.Kind == Text) && err == nil && jsonv.Equal(want, document)
	}
	if c.Kind == JSON {
		c = FromJSON(c.Value())
	}
	switch {
	case want.Absent() || c.Kind == Null:
		return want.Absent() && c.Kind == Null
	case c.Kind == JSON || c.Kind == Opaque:
		return false
	case want.Kind == jsonv.Bool:
		return c.equalsBool(want.Text == "true")
	case want.Kind == jsonv.Number:
		return c.equalsNumber(want.Text)
	default:
		return c.equalsString(trim(want.Text))
	}
}

func (c Cell) equalsBool(want bool) bool {
	if c.Kind == Bool {
		return want == (c.Text[0] == 't')
	}
	literal, numeric := c.Number()
	return numeric && c.Kind != Decimal && (want && jsonv.SameNumber(literal, "1") || !want && jsonv.SameNumber(literal, "0"))
}

func (c Cell) equalsNumber(want string) bool {
	literal := trim(c.Text)
	if c.Kind == Bool || !jsonv.IsNumber(literal) {
		return false
	} else if same := jsonv.SameNumber(literal, want); same || c.Kind != Float {
		return same
	}
	stored, _ := strconv.ParseFloat(literal, 64)
	if jsonv.PlainInteger(want) {
		return stored == float64(int64(stored)) && strconv.FormatFloat(stored, 'f', 0, 64) == want
	}
	// A float cannot hold more of a fraction than the nearest float.
	nearest, err := strconv.ParseFloat(want, 64)
	return err == nil && nearest == stored
}

func (c Cell) equalsString(want string) bool {
	switch literal, numeric := c.Number(); {
	case c.Kind == Bool:
		return want == c.Value().Text
	case numeric && c.Kind != Decimal:
		return want == jsonv.Spell(literal)
	case c.Kind == Time && want != c.Text:
		stored, ok := instant(c.Text)
		wanted, wantOK := instant(want)
		return ok && wantOK && (stored.Equal(wanted) || want == stored.UTC().Format("2006-01-02T15:04:05.000Z"))
	default:
		return want == trim(c.Text)
	}
}

// instant reads RFC 3339 and psql's spellings. A value with no zone is in UTC.
func instant(text string) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z07:00:00", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// trim removes what JavaScript counts as space, which is not quite what Go does.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		if r < 0xa0 {
			return r == ' ' || r >= '\t' && r <= '\r'
		}
		return r >= 0x2000 && r <= 0x200a || strings.ContainsRune("\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff", r)
	})
}
