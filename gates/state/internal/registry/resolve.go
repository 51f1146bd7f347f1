package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
)

// Extensions accept what the plain format refuses.
type Extensions struct{ QualifiedTables, JSONColumns bool }

// Describe fills the entry's template with the call's parameters.
func (e *Entry) Describe(params jsonv.Value) string {
	out := make([]byte, 0, 128)
	for rest := e.template; ; {
		start := strings.Index(rest, "{/")
		length := strings.IndexAny(rest[start+1:], "{}")
		if start < 0 || length < 0 {
			return string(append(out, rest...))
		}
		end := start + 1 + length
		if rest[end] == '{' {
			out, rest = append(out, rest[:end]...), rest[end:]
			continue
		}
		if value := params.At(rest[start+1 : end]); value.Kind == jsonv.Missing {
			out = append(append(out, rest[:start]...), "MISSING"...)
		} else {
			out = value.Append(append(out, rest[:start]...))
		}
		rest = rest[end+1:]
	}
}

// Resolve gives the entry's verification with each spec replaced by its value, or the first problem.
func (e *Entry) Resolve(params jsonv.Value, extensions Extensions) (jsonv.Value, *Problem) {
	r := resolver{params: params, Extensions: extensions}
	request := r.object(e.shape, e.verification, nil)
	return request, r.problem
}

type resolver struct {
	Extensions
	params  jsonv.Value
	problem *Problem
}

// require keeps the first problem only.
func (r *resolver) require(ok bool, code, subject, complaint string) {
	if !ok && r.problem == nil {
		r.problem = &Problem{code, fmt.Sprintf("%.200q %s", subject, complaint)}
	}
}

// object resolves one object. Its column, if it is a pair, may not be among the pairs of taken.
func (r *resolver) object(s *shape, v jsonv.Value, taken []jsonv.Value) jsonv.Value {
	out := jsonv.Value{Kind: jsonv.Object, Items: make([]jsonv.Value, 0, len(v.Items))}
	if s.tag != "" {
		out.Items = append(out.Items, v.Get(s.tag))
		s = s.variants[out.Items[0].Text]
	}
	for i := range s.fields {
		f := &s.fields[i]
		member := v.Get(f.key)
		if member.Kind == jsonv.Missing {
			r.require(f.key != "sumColumn" || v.Get("fn").Text != "SUM", "RELATIONAL_SUM_COLUMN_REQUIRED", "SUM", "needs a sumColumn")
			continue
		}
		switch f.role {
		case anyText, nonEmptyText, flag, choice:
		case object:
			member = r.object(f.shape, member, nil)
		case list:
			member = r.list(f, member, out)
		default:
			member = r.spec(f.role, member)
		}
		if f.key == "column" {
			r.require(!holds(taken, f.key, member.Text), "FILTER_EQ_OVERLAPS_IDENTITY", member.Text, "is in both identityEq and filterEq")
		}
		out.Items = append(out.Items, member.As(f.key))
	}
	return out
}

func (r *resolver) list(f *field, v, siblings jsonv.Value) jsonv.Value {
	var taken []jsonv.Value
	if f.key == "filterEq" {
		taken = siblings.Get("identityEq").Items
	}
	items := make([]jsonv.Value, len(v.Items))
	for i, item := range v.Items {
		if id := item.Get("id").Text; f.distinct == "id" {
			r.require(!holds(items[:i], "id", id), "DUPLICATE_EFFECT_ID", id, "is the id of two effects")
		}
		items[i] = r.object(f.shape, item, taken)
	}
	for i := 1; i < len(items) && f.distinct == "column"; i++ {
		column := items[i].Get("column").Text
		r.require(!holds(items[:i], "column", column), "EQUALITY_DUPLICATE_COLUMN", column, "is matched twice in one list")
	}
	return jsonv.Arr(items...)
}

func holds(objects []jsonv.Value, key, text string) bool {
	return slices.ContainsFunc(objects, func(v jsonv.Value) bool { return v.Get(key).Text == text })
}

func (r *resolver) spec(kind role, spec jsonv.Value) jsonv.Value {
	const nothing = "finds nothing in the call's parameters"
	value, where, pointed := spec.Items[0], spec.Items[0].Text, spec.Items[0].Key == "pointer"
	if pointed {
		value = r.params.At(where)
	}
	switch kind {
	case tableSpec:
		r.require(value.Kind == jsonv.String && value.Text != "", "TABLE_POINTER_INVALID", where, "does not give a table's name")
		if schema, table, qualified := strings.Cut(value.Text, "."); qualified && IsIdentifier(schema) && IsIdentifier(table) {
			r.require(r.QualifiedTables, "INVALID_IDENTIFIER", value.Text, "names a schema, which needs --qualified-tables")
		} else {
			r.identifier(value.Text)
		}
	case columnSpec, textSpec:
		r.require(!value.Absent(), "STRING_SPEC_POINTER_MISSING", where, nothing)
		r.require(value.Kind == jsonv.String, "STRING_SPEC_TYPE", where, "does not give a string")
		r.require(value.Text != "", "STRING_SPEC_EMPTY", where, "gives an empty string")
		if kind == columnSpec {
			r.identifier(value.Text)
		}
	case numberSpec:
		r.require(value.Kind == jsonv.Number, "RELATIONAL_EXPECT_VALUE_INVALID", where, "does not give a number")
	case fieldsPointer, objectPointer:
		r.require(!value.Absent(), "REQUIRED_FIELDS_POINTER_MISSING", where, nothing)
		r.require(value.Kind == jsonv.Object, "REQUIRED_FIELDS_NOT_OBJECT", where, "does not give an object")
		for i := 0; kind == fieldsPointer && i < len(value.Items); i++ {
			r.identifier(value.Items[i].Key)
			r.require(r.JSONColumns || !value.Items[i].Structured(), "REQUIRED_FIELDS_VALUE_NOT_SCALAR", value.Items[i].Key,
				"is an object or an array, which needs --json-columns")
		}
	default:
		r.require(!pointed || !value.Absent(), "KEY_VALUE_POINTER_MISSING", where, nothing)
		r.require(!value.Structured(), "KEY_VALUE_NOT_SCALAR", where, "gives an object or an array")
		if kind != scalarSpec {
			n, whole := value.Integer()
			r.require(kind != statusSpec || whole && n >= 100 && n <= 599, "KEY_VALUE_SPEC_INVALID", cmp.Or(value.Text, value.String()), "is not an HTTP status")
			r.require(whole && n >= 0, "KEY_VALUE_SPEC_INVALID", cmp.Or(value.Text, value.String()), "is not a size in bytes")
		}
	}
	return value
}

func (r *resolver) identifier(name string) {
	r.require(IsIdentifier(name), "INVALID_IDENTIFIER", name, "is not a name of letters, digits and underscores")
}

// IsIdentifier reports whether a registry may use name for a table or a column.
func IsIdentifier(name string) bool {
	for i := range len(name) {
		if c := name[i]; c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
