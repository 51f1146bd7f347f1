package config

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "rewrite docs/flow.schema.json")

const schemaPath = "../../docs/flow.schema.json"

type object = map[string]any

var constraints = map[string]object{
	"Config.version": {"const": 1},
	"Gate":           {"required": []string{"run"}},
	"Gate.kind":      {"enum": []string{KindTest, KindTypes, KindLint, KindBuild, KindCheck}},
	"Proof.coverage": {"enum": []string{ProofOff, ProofReport, ProofAsk, ProofRequire}},
	"Proof.mutation": {"enum": []string{ProofOff, ProofReport, ProofAsk, ProofRequire}},
	"Waiver":         {"required": []string{"reason", "expires"}},
}

// schemaOf follows the decoder's rules.
func schemaOf(kind reflect.Type) object {
	pointer := reflect.PointerTo(kind)
	switch {
	case pointer.Implements(reflect.TypeFor[yaml.Unmarshaler]()), kind == reflect.TypeFor[yaml.Node]():
		return object{}
	case kind == reflect.TypeFor[time.Duration]():
		return object{"type": "string", "description": "A time with a unit, such as 90s or 10m."}
	}
	switch kind.Kind() {
	case reflect.Pointer:
		return schemaOf(kind.Elem())
	case reflect.Slice:
		list := object{"type": "array", "items": schemaOf(kind.Elem())}
		if kind.Elem().Kind() == reflect.String {
			list["type"] = []string{"array", "string"}
		}
		return list
	case reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(kind.Elem())}
	case reflect.Struct:
		schema := object{"type": "object", "additionalProperties": false, "properties": propertiesOf(kind, object{})}
		if pointer.Implements(reflect.TypeFor[shorthand]()) {
			schema["type"] = []string{"object", "string"}
		}
		return constrained(schema, kind.Name())
	case reflect.String:
		return object{"type": []string{"string", "number", "boolean"}}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	}
	return object{"type": "integer"}
}

func constrained(schema object, name string) object {
	for key, value := range constraints[name] {
		schema[key] = value
	}
	return schema
}

func propertiesOf(kind reflect.Type, properties object) object {
	for field := range kind.Fields() {
		if key, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); options == "inline" {
			propertiesOf(field.Type, properties)
		} else if key != "" && key != "-" {
			properties[key] = constrained(schemaOf(field.Type), kind.Name()+"."+key)
		}
	}
	return properties
}

func TestPublishedSchemaMatchesTheReader(t *testing.T) {
	schema := schemaOf(reflect.TypeFor[Config]())
	schema["$schema"], schema["title"] = "https://json-schema.org/draft/2020-12/schema", FileName
	want, _ := json.MarshalIndent(schema, "", "  ")
	if *update {
		if err := os.WriteFile(schemaPath, append(want, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	published, err := os.ReadFile(schemaPath)
	if err != nil || strings.TrimSpace(string(published)) != string(want) {
		t.Fatalf("the schema is out of date (%v); run: go test ./internal/config -update", err)
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(published, &parsed); err != nil {
		t.Fatal(err)
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{strings.Replace(sample, "2030-01-31", `"2030-01-31"`, 1): true, "gates: [{name: x}]": false, "gate: []": false} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(document); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}
