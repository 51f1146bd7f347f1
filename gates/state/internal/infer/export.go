package infer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/flow/flow/gates/state/internal/events"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

func constant(v jsonv.Value) jsonv.Value { return jsonv.Obj(v.As("const")) }

func pointer(to string) jsonv.Value { return jsonv.Obj(jsonv.Str(to).As("pointer")) }

// entry writes a registry entry. Each spec of identity is named by its column.
func entry(tool, template, kind, table string, identity []jsonv.Value, fields string) jsonv.Value {
	pairs := jsonv.Arr()
	for _, spec := range identity {
		pairs.Items = append(pairs.Items, jsonv.Obj(constant(jsonv.Str(spec.Key)).As("column"), spec.As("value")))
	}
	named := constant(jsonv.Str(table))
	verification := jsonv.Obj(jsonv.Str(kind).As("kind"), named.As("table"), pairs.As("identityEq"))
	switch kind {
	case "sql_row":
		verification.Items = append(verification.Items, pointer(fields).As("requiredFields"))
	case "related_exists":
		check := jsonv.Obj(jsonv.Str(kind).As("checkKind"), jsonv.Str("related").As("id"), named.As("childTable"), pairs.As("matchEq"))
		verification = jsonv.Obj(jsonv.Str("sql_relational").As("kind"), jsonv.Arr(check).As("checks"))
	}
	return jsonv.Obj(jsonv.Str(tool).As("toolId"), jsonv.Str(template).As("effectDescriptionTemplate"), verification.As("verification"))
}

// indented writes a registry, or nothing if there are no entries.
func indented(entries []jsonv.Value) []byte {
	if entries == nil {
		return nil
	}
	var out bytes.Buffer
	_ = json.Indent(&out, jsonv.Arr(entries...).Append(nil), "", "  ")
	return append(out.Bytes(), '\n')
}

// Export writes the chosen units as tools with constant keys, and the events that replay them.
// A unit's place is its seq. It gives nothing if no unit is chosen.
func Export(units []Unit, workflow string, chosen func(Unit) bool) (registry, replay []byte) {
	var entries []jsonv.Value
	for i, unit := range units {
		if !chosen(unit) {
			continue
		}
		identity := lists.Map(unit.Identity, func(value jsonv.Value) jsonv.Value { return constant(value).As(value.Key) })
		tool := fmt.Sprintf("quick:u%d", i)
		entries = append(entries, entry(tool, "Provisional, inferred from "+unit.Call, unit.Kind, unit.Table, identity, "/__qvFields"))
		replay = append(replay, events.ToolLine(workflow, int64(i), tool, jsonv.Obj(jsonv.Obj(unit.Fields...).As("__qvFields")))...)
	}
	return indented(entries), replay
}

// Scaffold writes a save and a delete tool for each table that has a key, and the units as calls of those.
func Scaffold(tables []*Table, units []Unit, workflow string) (registry, calls []byte) {
	var entries []jsonv.Value
	tools := map[string]bool{}
	tool := func(table *Table, key []string, kind string) string {
		verb, suffix, template := "save", "", ""
		if kind != "sql_row" {
			verb = "delete"
		}
		var identity []jsonv.Value
		for _, column := range key {
			identity, template = append(identity, pointer("/"+column).As(column)), template+" {/"+column+"}"
			if !slices.Equal(key, table.Keys[0]) {
				suffix += "_by_" + column
			}
		}
		name := table.Name + "." + verb + suffix
		if !tools[name] {
			tools[name], entries = true, append(entries, entry(name, verb+" "+table.Name+template, kind, table.Name, identity, "/fields"))
		}
		return name
	}
	byName := map[string]*Table{}
	for _, table := range tables {
		if byName[table.Name] = table; len(table.Keys) > 0 {
			tool(table, table.Keys[0], "sql_row")
			tool(table, table.Keys[0], "sql_row_absent")
		}
	}
	seq := int64(0)
	for _, unit := range units {
		if unit.Kind == "" || unit.Kind == "related_exists" || unit.Code != "" {
			continue
		}
		table, params := byName[unit.Table], jsonv.Obj(slices.Clone(unit.Identity)...)
		key := table.Keys[table.keyIn(params)]
		if unit.Kind == "sql_row" {
			params.Items = append(params.Items, jsonv.Obj(unit.Fields...).As("fields"))
		}
		calls = append(calls, events.ToolLine(workflow, seq, tool(table, key, unit.Kind), params)...)
		seq++
	}
	return indented(entries), calls
}
