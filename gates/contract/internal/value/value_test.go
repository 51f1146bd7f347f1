package value

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONPrintsAsPythonDoes(t *testing.T) {
	for source, want := range map[string]string{
		`{"b": true, "a": [1, 80.0, null], "b": false}`:   `{'b': False, 'a': [1, 80.0, None]}`,
		`[1e3, 0.0001, 0.00001, 1e16, -0, -0.0, 2.5e-10]`: `[1000.0, 0.0001, 1e-05, 1e+16, 0, -0.0, 2.5e-10]`,
		`[12345678901234567890123, NaN, -Infinity]`:       `[12345678901234567890123, nan, -inf]`,
		`["it's", "'\"", "a\\b\n", "é\u00a0\u200b😀"]`:     `["it's", '\'"', 'a\\b\n', 'é\xa0\u200b😀']`,
	} {
		if v, err := ParseJSON(source); err != nil || v.Text() != want {
			t.Errorf("%s: got %s, %v", source, v.Text(), err)
		}
	}
}

func TestYAMLIsVersion11(t *testing.T) {
	for source, want := range map[string]string{
		"[yes, Off, y, n, 'no', ~, !!str 1]":                        `[True, False, 'y', 'n', 'no', None, '1']`,
		"[010, 09, 0x1f, 0b11, 0o7, 1_000, -1:30, 1e3, 1.0e+3, .5]": `[8, '09', 31, 3, '0o7', 1000, -90, '1e3', 1000.0, 0.5]`,
		"[2026-02-01, 1.2.3, -.inf]":                                `['2026-02-01', '1.2.3', -inf]`,
		"[&a {x: 1, z: 1}, {z: 3, <<: [*a, {x: 2}], z: 4}]":         `[{'x': 1, 'z': 1}, {'x': 1, 'z': 4}]`,
	} {
		if v, err := ParseYAML(source); err != nil || v.Text() != want {
			t.Errorf("%s: got %s, %v", source, v.Text(), err)
		}
	}
}

func TestEquality(t *testing.T) {
	for pair, want := range map[string]bool{
		`[2, 2.0]`: true, `[{"a": 1, "b": 2}, {"b": 2, "a": 1}]`: true, `[9007199254740992, 9007199254740992.0]`: true,
		`[9007199254740993, 9007199254740992.0]`: false, `[[true], [1]]`: false, `["1", 1]`: false, `[{"a": null}, {}]`: false, `[[], {}]`: false,
	} {
		if both := From([]byte(pair)).Items; Equal(both[0], both[1]) != want || Equal(both[1], both[0]) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, "x\u00e9\n", null, true], "a": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseJSON(text)
		beyondJSON := strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") || len(text) > maxDepth
		if (err == nil) != json.Valid([]byte(text)) && !beyondJSON || err == nil && !json.Valid(v.JSON()) {
			t.Errorf("%q: %s, %v", text, v.JSON(), err)
		}
	})
}
