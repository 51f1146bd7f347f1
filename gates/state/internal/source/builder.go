package source

import (
	"strconv"
	"strings"

	"github.com/flow/flow/internal/jsonv"
)

// A Builder writes a query in which every name is quoted and every value is bound.
type Builder struct {
	Postgres bool
	sql      []byte
	args     []any
	// last is the query before, whose text is shared if this one has the same.
	last string
}

// SQL adds fixed text.
func (b *Builder) SQL(text string) *Builder {
	b.sql = append(b.sql, text...)
	return b
}

func (b *Builder) name(name string) *Builder {
	return b.SQL(`"`).SQL(strings.ReplaceAll(name, `"`, `""`)).SQL(`"`)
}

// Table adds a table, which may be written schema.table, and gives it an alias.
func (b *Builder) Table(table, alias string) *Builder {
	if schema, rest, qualified := strings.Cut(table, "."); qualified {
		b.name(schema).SQL(".")
		table = rest
	}
	return b.name(table).SQL(" AS ").SQL(alias)
}

// Column adds a column of an aliased table. Unqualified, SQLite could take an unknown name for a string.
func (b *Builder) Column(alias, column string) *Builder { return b.SQL(alias).SQL(".").name(column) }

// Equals adds the condition that a column holds a scalar.
func (b *Builder) Equals(alias, column string, value jsonv.Value) *Builder {
	b.Column(alias, column)
	if value.Absent() {
		return b.SQL(" IS NULL")
	}
	text := value.Text
	if value.Kind == jsonv.Number {
		text = jsonv.Spell(text)
	}
	if b.Postgres || value.Kind == jsonv.String {
		return b.SQL(" = ").bind(text)
	}
	// SQLite converts text to a number only for a column with a numeric type, and has no booleans.
	var stored any = text
	if whole, ok := value.Integer(); ok {
		stored = whole
	} else if value.Kind == jsonv.Bool {
		stored = int64(strings.Count(text, "true"))
	} else if float, err := strconv.ParseFloat(text, 64); err == nil && !jsonv.PlainInteger(text) {
		stored = float
	}
	return b.SQL(" IN (").bind(text).SQL(", ").bind(stored).SQL(")")
}

func (b *Builder) bind(value any) *Builder {
	if b.args = append(b.args, value); b.Postgres {
		return b.SQL("$").SQL(strconv.Itoa(len(b.args)))
	}
	return b.SQL("?")
}

// Query returns what was written and starts afresh.
func (b *Builder) Query(limit int) Query {
	if b.last != string(b.sql) {
		b.last = string(b.sql)
	}
	query := Query{SQL: b.last, Args: b.args, Limit: limit}
	b.sql, b.args = b.sql[:0], nil
	return query
}
