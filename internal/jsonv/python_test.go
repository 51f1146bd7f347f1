package jsonv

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
		if v, err := ParsePython(source); err != nil || v.Display() != want {
			t.Errorf("%s: got %s, %v", source, v.Display(), err)
		}
	}
}

func TestPythonEquality(t *testing.T) {
	for pair, want := range map[string]bool{
		`[2, 2.0]`: true, `[{"a": 1, "b": 2}, {"b": 2, "a": 1}]`: true, `[9007199254740992, 9007199254740992.0]`: true,
		`[0.1, 0.10000000000000001]`: true, `[-0, 0.0]`: true, `[NaN, NaN]`: false, `[Infinity, 1e999]`: true,
		`[0, NaN]`: false, `[0, Infinity]`: false, `[1, 1.5]`: false, `[100000000000000000000000, 1e23]`: false,
		`[9007199254740993, 9007199254740992.0]`: false, `[[true], [1]]`: false, `["1", 1]`: false, `[{"a": null}, {}]`: false, `[[], {}]`: false,
	} {
		if both := From([]byte(pair)).Items; PythonEqual(both[0], both[1]) != want || PythonEqual(both[1], both[0]) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func FuzzParsePython(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, "x\u00e9\n", null, true], "a": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParsePython(text)
		beyondJSON := strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") || len(text) > MaxDepth
		if (err == nil) != json.Valid([]byte(text)) && !beyondJSON || err == nil && !json.Valid(v.Dumps()) {
			t.Errorf("%q: %s, %v", text, v.Dumps(), err)
		}
	})
}
