package infer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/gates/state/internal/registry"
	"github.com/flow/flow/gates/state/internal/source"
	"github.com/flow/flow/internal/jsonv"
)

// A Table is what inference needs to know of one table.
type Table struct {
	Name    string
	Columns []string
	// Keys are the primary key, then the unique keys from the smallest up.
	Keys [][]string
	// References are the columns that are foreign keys.
	References []string
}

// keyIn finds the first key whose every column has a value, or gives -1.
func (t *Table) keyIn(values jsonv.Value) int {
	return slices.IndexFunc(t.Keys, func(key []string) bool {
		return !slices.ContainsFunc(key, func(column string) bool { return values.Get(column).Absent() })
	})
}

// Both queries give rows of table, role, key name and column.
const (
	sqliteSchema = `WITH t AS (SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
	  AND sql NOT LIKE 'CREATE VIRTUAL%')
	SELECT t.name, 'column', '', c.name FROM t, pragma_table_info(t.name) c
	UNION ALL SELECT t.name, 'primary', '', c.name FROM t, pragma_table_info(t.name) c WHERE c.pk > 0
	UNION ALL SELECT t.name, 'unique', i.name, c.name FROM t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
	  WHERE i."unique" AND NOT i.partial AND i.origin <> 'pk'
	UNION ALL SELECT t.name, 'foreign', '', f."from" FROM t, pragma_foreign_key_list(t.name) f`

	postgresSchema = `WITH c AS (SELECT t.oid, t.relname::text AS name, a.attnum, a.attname::text AS col
	  FROM pg_class t JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
	  WHERE t.relkind IN ('r', 'p') AND NOT t.relispartition AND pg_table_is_visible(t.oid) AND t.relnamespace <> 'pg_catalog'::regnamespace
	  ORDER BY 2, 3)
	SELECT name, 'column', '', col FROM c
	UNION ALL SELECT name, CASE WHEN i.indisprimary THEN 'primary' ELSE 'unique' END, i.indexrelid::text, col
	  FROM c JOIN pg_index i ON i.indrelid = c.oid AND c.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
	  WHERE i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL
	UNION ALL SELECT name, 'foreign', '', col FROM c JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'f' AND c.attnum = ANY (k.conkey)`

	maxSchemaRows = 1_000_000
)

// Schema lists, by name, the tables that a registry can name.
func Schema(ctx context.Context, db source.DB) ([]*Table, error) {
	defer db.Release()
	query := source.Query{SQL: sqliteSchema, Limit: maxSchemaRows}
	if db.Postgres() {
		query.SQL = postgresSchema
	}
	answer := source.One(ctx, db, query)
	if answer.Err != nil {
		return nil, fmt.Errorf("cannot read the schema: %w", answer.Err)
	}
	type key struct{ table, role, name string }
	var order []key
	columns := map[key][]string{}
	for _, row := range answer.Rows {
		k := key{row[0].Text, row[1].Text, row[2].Text}
		if columns[k] = append(columns[k], row[3].Text); len(columns[k]) == 1 {
			order = append(order, k)
		}
	}
	// The roles sort as they are needed: column, foreign, primary, unique.
	slices.SortFunc(order, func(a, b key) int {
		return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.role, b.role), len(columns[a])-len(columns[b]), slices.Compare(columns[a], columns[b]))
	})
	unnameable := func(name string) bool { return !registry.IsIdentifier(name) }
	var tables []*Table
	for _, k := range order {
		switch {
		case unnameable(k.table):
		case k.role == "column":
			tables = append(tables, &Table{Name: k.table, Columns: slices.DeleteFunc(columns[k], unnameable)})
		case k.role == "foreign":
			tables[len(tables)-1].References = columns[k]
		case !slices.ContainsFunc(columns[k], unnameable):
			tables[len(tables)-1].Keys = append(tables[len(tables)-1].Keys, columns[k])
		}
	}
	return tables, nil
}
