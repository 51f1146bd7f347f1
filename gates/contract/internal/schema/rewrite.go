package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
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
func (r rewriter) document(root jsonv.Value) (jsonv.Value, error) {
	r.strays, r.home = new([]string), "definitions"
	if !root.Get("$defs").Absent() {
		r.home = "$defs"
	}
	out, err := r.schema(root)
	for i := 0; i < len(*r.strays) && err == nil; i++ {
		target, moved := root.At((*r.strays)[i][len("#"):]), out.Get(r.home)
		if target.Absent() {
			return out, fmt.Errorf("nothing is at %s", (*r.strays)[i])
		}
		target, err = r.schema(target)
		moved.Kind = jsonv.Object
		moved.Set(fmt.Sprint("stray", i), target)
		out.Set(r.home, moved)
	}
	return out, err
}

func (r rewriter) schema(source jsonv.Value) (jsonv.Value, error) {
	if source.Kind == jsonv.Bool {
		return source, nil
	} else if source.Kind != jsonv.Object {
		return source, fmt.Errorf("expected a mapping of keywords, found %s", source.Repr())
	}
	out := jsonv.Obj()
	for _, member := range source.Items {
		keyword := r.rename(member.Key, source)
		if keyword == "" {
			continue
		}
		rewritten, sound, err := r.keyword(keyword, member)
		if err != nil {
			return out, err
		} else if !sound {
			return out, fmt.Errorf("%s cannot be %s", keyword, member.Repr())
		}
		out.Set(keyword, rewritten)
	}
	return out, nil
}

// rename gives a keyword's name in the draft that is written, or "" if it has no effect.
func (r rewriter) rename(keyword string, in jsonv.Value) string {
	tuple := in.Get("items").Kind == jsonv.Array
	switch keyword {
	case "minimum", "maximum":
		if exclusive := "exclusiveM" + keyword[1:]; r.draft == 4 && in.Get(exclusive).True() {
			return exclusive
		}
	case "exclusiveMinimum", "exclusiveMaximum":
		return keepIf(r.draft > 4 || in.Get(keyword).Kind != jsonv.Bool, keyword)
	case "definitions":
		return keepIf(in.Get("$defs").Absent(), keyword)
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

func (r rewriter) keyword(keyword string, v jsonv.Value) (_ jsonv.Value, sound bool, err error) {
	switch keyword {
	case "items":
		if v.Kind == jsonv.Array && r.draft <= 7 {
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
		return v, v.Kind == jsonv.Object, err
	case "$ref":
		return r.reference(v), v.Kind == jsonv.String, nil
	case "pattern":
		translated, err := r.translate(v.Text)
		return jsonv.Str(translated), v.Kind == jsonv.String, err
	}
	return v, soundLeaf(keyword, v), nil
}

func (r rewriter) reference(v jsonv.Value) jsonv.Value {
	pointer, local := strings.CutPrefix(v.Text, "#/")
	if first, _, _ := strings.Cut(pointer, "/"); !local || first == r.home || first != "definitions" && r.rename(first, jsonv.Value{}) != "" {
		return v
	} else if !slices.Contains(*r.strays, v.Text) {
		*r.strays = append(*r.strays, v.Text)
	}
	return jsonv.Str(fmt.Sprintf("#/%s/stray%d", r.home, slices.Index(*r.strays, v.Text)))
}

func (r rewriter) each(keyword string, v jsonv.Value) (_ jsonv.Value, err error) {
	v.Items = slices.Clone(v.Items)
	for i := 0; i < len(v.Items) && err == nil; i++ {
		key := v.Items[i].Key
		if keyword != "dependencies" || v.Items[i].Kind != jsonv.Array {
			v.Items[i], err = r.schema(v.Items[i])
		}
		if keyword == "patternProperties" && v.Kind == jsonv.Object && err == nil {
			key, err = r.translate(key)
		}
		v.Items[i].Key = key
	}
	return v, err
}

func soundLeaf(keyword string, v jsonv.Value) bool {
	switch keyword {
	case "type":
		known := []string{"array", "boolean", "integer", "null", "number", "object", "string"}
		names := v.Strings()
		return (v.Kind == jsonv.String || distinctStrings(v)) && len(names) > 0 &&
			!slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
	case "required":
		return distinctStrings(v)
	case "enum":
		return v.Kind == jsonv.Array
	case "uniqueItems":
		return v.Kind == jsonv.Bool
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return v.Kind == jsonv.Number
	case "multipleOf":
		return v.Kind == jsonv.Number && v.Num() > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		n, whole := v.Whole()
		return v.Kind == jsonv.Number && whole && n >= 0
	}
	return true
}

func distinctStrings(list jsonv.Value) bool {
	seen := map[string]bool{}
	for _, item := range list.Items {
		if item.Kind != jsonv.String || seen[item.Text] {
			return false
		}
		seen[item.Text] = true
	}
	return list.Kind == jsonv.Array
}
