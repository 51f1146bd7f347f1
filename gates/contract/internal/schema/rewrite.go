package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/gates/contract/internal/value"
)

// A rewriter checks a schema's keywords, and restates it in draft 7 or 2020-12.
type rewriter struct {
	draft     int
	translate func(pattern string) (string, error)
	// strays are the references that lead outside the keywords, such as #/components/order.
	strays *[]string
	// home is "$defs" or "definitions": the library takes only one of them.
	home string
}

// document rewrites a whole schema, and moves what stray references point at to where the library looks.
func (r rewriter) document(root value.Value) (value.Value, error) {
	r.strays, r.home = new([]string), "definitions"
	if root.Get("$defs").Kind != value.Null {
		r.home = "$defs"
	}
	out, err := r.schema(root)
	for i := 0; i < len(*r.strays) && err == nil; i++ {
		target, moved := root, out.Get(r.home)
		for step := range strings.SplitSeq((*r.strays)[i][len("#/"):], "/") {
			target = target.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
		if target.Kind == value.Null {
			return out, fmt.Errorf("nothing is at %s", (*r.strays)[i])
		}
		target, err = r.schema(target)
		moved.Kind = value.Object
		moved.Set(fmt.Sprint("stray", i), target)
		out.Set(r.home, moved)
	}
	return out, err
}

func (r rewriter) schema(source value.Value) (value.Value, error) {
	if source.Kind == value.Bool {
		return source, nil
	} else if source.Kind != value.Object {
		return source, fmt.Errorf("expected a mapping of keywords, found %s", source.Repr())
	}
	out := value.Value{Kind: value.Object}
	for i, keyword := range source.Keys {
		if keyword = r.rename(keyword, source); keyword == "" {
			continue
		}
		rewritten, sound, err := r.keyword(keyword, source.Items[i])
		if err != nil {
			return out, err
		} else if !sound {
			return out, fmt.Errorf("%s cannot be %s", keyword, source.Items[i].Repr())
		}
		out.Set(keyword, rewritten)
	}
	return out, nil
}

// rename gives a keyword's name in the draft that is written, or "" if it has no effect.
func (r rewriter) rename(keyword string, in value.Value) string {
	tuple := in.Get("items").Kind == value.List
	switch keyword {
	case "minimum", "maximum":
		if exclusive := "exclusiveM" + keyword[1:]; r.draft == 4 && in.Get(exclusive).True() {
			return exclusive
		}
	case "exclusiveMinimum", "exclusiveMaximum":
		return keepIf(r.draft > 4 || in.Get(keyword).Kind != value.Bool, keyword)
	case "definitions":
		return keepIf(in.Get("$defs").Kind == value.Null, keyword)
	case "id":
		return keepIf(r.draft == 4, "$id")
	case "const", "contains", "propertyNames":
		return keepIf(r.draft >= 6, keyword)
	case "if", "then", "else":
		return keepIf(r.draft >= 7, keyword)
	case "dependentRequired", "dependentSchemas", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties":
		return keepIf(r.draft >= 2019, keyword)
	case "prefixItems":
		return keepIf(r.draft == 2020, keyword)
	case "dependencies":
		return keepIf(r.draft <= 7, keyword)
	case "$recursiveRef":
		return keepIf(r.draft == 2019, "$ref")
	case "items":
		if r.draft == 2019 && tuple {
			return "prefixItems"
		}
	case "additionalItems":
		if r.draft == 2019 {
			return keepIf(tuple, "items")
		}
		return keepIf(r.draft <= 7, keyword)
	}
	return keepIf(slices.Contains(strings.Fields(commonKeywords), keyword), keyword)
}

// commonKeywords mean the same in every draft that has them. The library would take other words for them, whatever their case.
const commonKeywords = `$anchor $defs $dynamicAnchor $dynamicRef $id $ref additionalProperties allOf anyOf enum items
	maxItems maxLength maxProperties maximum minItems minLength minProperties minimum multipleOf not oneOf pattern
	patternProperties properties required type uniqueItems`

func keepIf(condition bool, keyword string) string {
	if condition {
		return keyword
	}
	return ""
}

func (r rewriter) keyword(keyword string, v value.Value) (_ value.Value, sound bool, err error) {
	switch keyword {
	case "items":
		if v.Kind == value.List && r.draft <= 7 {
			v, err = r.each(keyword, v)
			return v, true, err
		}
		fallthrough
	case "additionalItems", "additionalProperties", "contains", "else", "if", "not", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties":
		v, err = r.schema(v)
		return v, true, err
	case "allOf", "anyOf", "oneOf", "prefixItems":
		v, err = r.each(keyword, v)
		return v, len(v.Elements()) > 0, err
	case "$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties":
		v, err = r.each(keyword, v)
		return v, v.Kind == value.Object, err
	case "$ref":
		return r.reference(v), v.Kind == value.String, nil
	case "pattern":
		translated, err := r.translate(v.Str)
		return value.Of(translated), v.Kind == value.String, err
	}
	return v, soundLeaf(keyword, v), nil
}

func (r rewriter) reference(v value.Value) value.Value {
	pointer, local := strings.CutPrefix(v.Str, "#/")
	if first, _, _ := strings.Cut(pointer, "/"); !local || first == r.home || first != "definitions" && r.rename(first, value.Value{}) != "" {
		return v
	} else if !slices.Contains(*r.strays, v.Str) {
		*r.strays = append(*r.strays, v.Str)
	}
	return value.Of(fmt.Sprintf("#/%s/stray%d", r.home, slices.Index(*r.strays, v.Str)))
}

func (r rewriter) each(keyword string, v value.Value) (_ value.Value, err error) {
	v.Items, v.Keys = slices.Clone(v.Items), slices.Clone(v.Keys)
	for i := 0; i < len(v.Items) && err == nil; i++ {
		if keyword != "dependencies" || v.Items[i].Kind != value.List {
			v.Items[i], err = r.schema(v.Items[i])
		}
		if keyword == "patternProperties" && v.Kind == value.Object && err == nil {
			v.Keys[i], err = r.translate(v.Keys[i])
		}
	}
	return v, err
}

func soundLeaf(keyword string, v value.Value) bool {
	switch keyword {
	case "type":
		known := []string{"array", "boolean", "integer", "null", "number", "object", "string"}
		names := v.Strings()
		return (v.Kind == value.String || distinctStrings(v)) && len(names) > 0 &&
			!slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
	case "required":
		return distinctStrings(v)
	case "enum":
		return v.Kind == value.List
	case "uniqueItems":
		return v.Kind == value.Bool
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return v.IsNumber()
	case "multipleOf":
		return v.IsNumber() && v.Num > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		n, whole := v.Integer()
		return v.IsNumber() && whole && n >= 0
	}
	return true
}

func distinctStrings(list value.Value) bool {
	seen := map[string]bool{}
	for _, item := range list.Items {
		if item.Kind != value.String || seen[item.Str] {
			return false
		}
		seen[item.Str] = true
	}
	return list.Kind == value.List
}
