package jsonv

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSpell(t *testing.T) {
	for literal, want := range map[string]string{
		"7.0": "7", "-0": "0", "-0.0e5": "0", "4.20e1": "42", "0.000001": "0.000001", "0.0000001": "1e-7", "-25e-9": "-2.5e-8",
		"1e20": "100000000000000000000", "1e21": "1e+21", "9007199254740993.0": "9007199254740993", "1.50": "1.5", "12e399": "1.2e+400",
	} {
		if got := Spell(literal); got != want {
			t.Errorf("Spell(%s) = %s, want %s", literal, got, want)
		}
	}
}

func TestCompareNumbers(t *testing.T) {
	ascending := strings.Fields("-1e30 -10 -9.5 -1e-9 0 0.09 0.1 2 10 9007199254740992 9007199254740993")
	for i, a := range ascending {
		for j, b := range ascending {
			if got := CompareNumbers(a, b); got != min(max(i-j, -1), 1) {
				t.Errorf("CompareNumbers(%s, %s) = %d", a, b, got)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e+3, null, true], "a": "\u00e9\n\"", "": {}}`, `[1,]`, `{"a":1,}`, `01`, `1.`, `"\x"`, "[\x00]", `{"a" 1}`, `[,1]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := Parse(text)
		if len(text) < MaxDepth && (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("got %v, unlike encoding/json", err)
		} else if err != nil {
			return
		}
		again, err := Parse(value.String())
		if err != nil || utf8.ValidString(text) && len(text) < 15 && !Equal(value, again) {
			t.Errorf("%s came back as %s, %v", text, again, err)
		}
	})
}

func TestValuesAndFaultsHaveLines(t *testing.T) {
	list, err := Parse("[1,\r\n\n{\"a\":\nnull},\n\"x\"]")
	if err != nil || list.Items[0].Line != 1 || list.Items[1].Line != 3 || list.At("/1/a").Line != 4 || list.Items[2].Line != 5 {
		t.Errorf("got %#v, %v", list, err)
	}
	if _, err := ParsePython("[NaN,\n1\n2]"); err == nil || !strings.HasPrefix(err.Error(), "3: not valid JSON: found") {
		t.Errorf("got %v", err)
	}
	if _, err := Parse("[NaN]"); err == nil {
		t.Error("NaN is JSON only to Python")
	}
}
