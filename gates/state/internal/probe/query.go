// Package probe turns a resolved verification into queries, and their answers into an outcome.
package probe

import (
	"github.com/flow/flow/gates/state/internal/source"
	"github.com/flow/flow/internal/jsonv"
)

// A Part is one thing that a step asks of the database: a resolved row, effect or relational check.
type Part struct {
	jsonv.Value
	Check string
}

// The checks.
const (
	row           = "sql_row"
	rowAbsent     = "sql_row_absent"
	aggregate     = "aggregate"
	joinCount     = "join_count"
	relatedExists = "related_exists"
	antiJoin      = "anti_join"
)

// AppendParts adds the parts of a request. A witness has none.
func AppendParts(parts []Part, request jsonv.Value) []Part {
	switch kind := request.Get("kind").Text; kind {
	case row, rowAbsent:
		parts = append(parts, Part{request, kind})
	case "sql_effects":
		for _, effect := range request.Get("effects").Items {
			parts = append(parts, Part{effect, row})
		}
	case "sql_relational":
		for _, check := range request.Get("checks").Items {
			parts = append(parts, Part{check, check.Get("checkKind").Text})
		}
	}
	return parts
}

func (p Part) text(key string) string { return p.Get(key).Text }

// Query writes the one query that answers the part.
func (p Part) Query(b *source.Builder) source.Query {
	switch p.Check {
	case row:
		p.from(b.SQL("SELECT *"), "table", "identityEq")
		return b.SQL(" LIMIT 2").Query(2)
	case rowAbsent:
		b.SQL("SELECT count(*) OVER ()")
		for _, pair := range p.Get("identityEq").Items {
			b.SQL(", ").Column("t", pair.Get("column").Text)
		}
		p.from(b, "table", "identityEq")
		p.conditions(b, "t", "filterEq")
		return b.SQL(" LIMIT 3").Query(3)
	case relatedExists:
		p.from(b.SQL("SELECT 1"), "childTable", "matchEq")
		return b.SQL(" LIMIT 1").Query(1)
	case aggregate:
		if p.text("fn") == "SUM" {
			b.SQL("SELECT coalesce(sum(").Column("t", p.text("sumColumn")).SQL("), 0)")
		} else {
			b.SQL("SELECT count(*)")
		}
		p.from(b, "table", "whereEq")
		return b.Query(1)
	case joinCount:
		b.SQL("SELECT count(*) FROM ").Table(p.text("leftTable"), "t").SQL(" JOIN ").Table(p.text("rightTable"), "r").
			SQL(" ON ").Column("t", p.At("/join/leftColumn").Text).SQL(" = ").Column("r", p.At("/join/rightColumn").Text).SQL(" WHERE 1 = 1")
		p.conditions(b, "t", "whereEq")
		return b.Query(1)
	default:
		b.SQL("SELECT count(*) OVER (), ").Column("t", p.text("anchorColumn")).
			SQL(" FROM ").Table(p.text("anchorTable"), "t").SQL(" LEFT JOIN ").Table(p.text("lookupTable"), "r").
			SQL(" ON ").Column("t", p.text("anchorColumn")).SQL(" = ").Column("r", p.text("lookupColumn"))
		p.conditions(b, "r", "filterEqLookup")
		b.SQL(" WHERE ").Column("r", p.text("lookupPresenceColumn")).SQL(" IS NULL")
		p.conditions(b, "t", "filterEqAnchor")
		return b.SQL(" ORDER BY 2 LIMIT 3").Query(3)
	}
}

func (p Part) from(b *source.Builder, table, pairs string) {
	b.SQL(" FROM ").Table(p.text(table), "t").SQL(" WHERE 1 = 1")
	p.conditions(b, "t", pairs)
}

func (p Part) conditions(b *source.Builder, alias, pairs string) {
	for _, pair := range p.Get(pairs).Items {
		side := alias
		if pair.Get("tableSide").Text == "right" {
			side = "r"
		}
		b.SQL(" AND ").Equals(side, pair.Get("column").Text, pair.Get("value"))
	}
}
