// Package schema validates values against JSON Schemas of draft 4 and later, as Python's jsonschema does.
//
// The library underneath starts fast, but reads two drafts only, takes Go's patterns, and does not check
// that a schema is sound. So each schema is checked and rewritten first.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/flow/flow/gates/contract/internal/pattern"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

// A Schema is safe for concurrent use.
type Schema struct {
	source jsonv.Value
	// patterns are the schema's own, by their source.
	patterns map[string]pattern.Pattern
	// resolved is for a schema with no patterns; others are resolved for each value.
	resolved func() (*jsonschema.Resolved, error)
}

// Compile checks a schema.
func Compile(source jsonv.Value) (*Schema, error) {
	s := &Schema{source: source, patterns: map[string]pattern.Pattern{}}
	s.resolved = sync.OnceValues(func() (*jsonschema.Resolved, error) {
		return s.resolve(func(source string) (_ string, err error) {
			s.patterns[source], err = pattern.Compile(source)
			return regexp.QuoteMeta(source), err
		})
	})
	if _, err := s.resolved(); err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	return s, nil
}

// Validate says what is wrong with a value, or returns nil.
func (s *Schema) Validate(instance jsonv.Value) error {
	resolved, err := s.resolved()
	shown := []string{"validating root: ", ""}
	if len(s.patterns) > 0 {
		// A Python pattern becomes the list of the value's own strings that it matches.
		texts := textsOf(instance)
		resolved, err = s.resolve(func(source string) (string, error) {
			choices := []string{fmt.Sprintf(`.\A%d`, len(shown))}
			for _, text := range texts {
				if found, err := s.patterns[source].Search(text); err != nil {
					return "", err
				} else if found {
					choices = append(choices, regexp.QuoteMeta(text))
				}
			}
			listed := `\A(?:` + strings.Join(choices, "|") + `)\z`
			shown = append(shown, fmt.Sprintf("%q", listed), fmt.Sprintf("%q", source), listed, source)
			return listed, nil
		})
	}
	if err == nil {
		err = resolved.Validate(native(instance))
	}
	if err != nil {
		return errors.New(strings.NewReplacer(shown...).Replace(err.Error()))
	}
	return nil
}

func (s *Schema) resolve(translate func(string) (string, error)) (*jsonschema.Resolved, error) {
	r := rewriter{draft: 2020, translate: translate}
	for name, draft := range map[string]int{"/draft-04/": 4, "/draft-06/": 6, "/draft-07/": 7, "/2019-09/": 2019} {
		if strings.Contains(s.source.Get("$schema").Text, name) {
			r.draft = draft
		}
	}
	rewritten, err := r.document(s.source)
	if err != nil {
		return nil, err
	}
	if r.draft <= 7 {
		rewritten.Set("$schema", jsonv.Str("http://json-schema.org/draft-07/schema#"))
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(rewritten.Dumps(), &parsed); err != nil {
		return nil, err
	}
	// With no loader, a reference to another document is an error, and nothing is fetched.
	return parsed.Resolve(&jsonschema.ResolveOptions{BaseURI: "contract:///schema"})
}

func textsOf(v jsonv.Value) []string {
	if v.Kind == jsonv.String {
		return []string{v.Text}
	}
	var texts []string
	for _, item := range v.Items {
		if v.Kind == jsonv.Object {
			texts = append(texts, item.Key)
		}
		texts = append(texts, textsOf(item)...)
	}
	return texts
}

func native(v jsonv.Value) any {
	switch v.Kind {
	case jsonv.Bool:
		return v.True()
	case jsonv.Number:
		return v.Num()
	case jsonv.String:
		return v.Text
	case jsonv.Array:
		return append([]any{}, lists.Map(v.Items, native)...)
	case jsonv.Object:
		members := make(map[string]any, len(v.Items))
		for _, item := range v.Items {
			members[item.Key] = native(item)
		}
		return members
	default:
		return nil
	}
}
