package probe

import (
	"fmt"
	"strings"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

// describe says in words what the part expects.
func (p Part) describe() string {
	switch p.Check {
	case row:
		fields := lists.Map(p.Get("requiredFields").Items, func(field jsonv.Value) string { return field.Key + " = " + show(field) })
		return "one row of " + p.text("table") + p.where("identityEq") + clause(", with ", fields, ", ")
	case rowAbsent:
		return "no row of " + p.text("table") + p.where("identityEq", "filterEq")
	case relatedExists:
		return "a row of " + p.text("childTable") + p.where("matchEq")
	case antiJoin:
		return fmt.Sprintf("each %s.%s%s to be a %s.%s%s", p.text("anchorTable"), p.text("anchorColumn"), p.where("filterEqAnchor"),
			p.text("lookupTable"), p.text("lookupColumn"), p.where("filterEqLookup"))
	}
	subject := "the count of " + p.text("table")
	if p.Check == joinCount {
		subject = "the count of " + p.text("leftTable") + " joined to " + p.text("rightTable")
	} else if p.text("fn") == "SUM" {
		subject = "the sum of " + p.text("table") + "." + p.text("sumColumn")
	}
	bound := map[string]string{"gte": "at least ", "lte": "at most "}[p.At("/expect/op").Text]
	return subject + p.where("whereEq") + " to be " + bound + show(p.At("/expect/value"))
}

func (p Part) where(keys ...string) string {
	var conditions []string
	for _, key := range keys {
		for _, pair := range p.Get(key).Items {
			conditions = append(conditions, pair.Get("column").Text+" = "+show(pair.Get("value")))
		}
	}
	return clause(" where ", conditions, " and ")
}

func clause(opening string, items []string, separator string) string {
	if len(items) == 0 {
		return ""
	}
	return opening + strings.Join(items, separator)
}
