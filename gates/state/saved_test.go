package state_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/flow/flow/gates/state"
)

func TestFaultsOfSavingNameTheirCause(t *testing.T) {
	db := open(t, engine{}.seed(t, "CREATE TABLE orders (id INTEGER, status TEXT); INSERT INTO orders VALUES (1, 'payé');"))
	good := lines(save("orders", 1, `{"status": "payé"}`, ""), drop(2, ""))
	for text, want := range map[string]string{
		strings.ReplaceAll(good, "\n{", "\n\ufeff{"): `"status":"complete"`,
		strings.ReplaceAll(good, "\n", "\r"):         "lines end in CR alone",
		strings.ReplaceAll(good, "", "\x00")[1:]:     "save the file as UTF-8",
		"[\n" + good + "]":                           "each event whole on a line",
		"```\n" + good + "```":                       "belong to Markdown",
		strings.Replace(good, ":1,", `:"1",`, 1):     "without quotes",
		strings.Replace(good, "save", "Save ", 1):    "letter case and spaces count",
		strings.Replace(good, "é", "e\u0301", 1):     "NFC and NFD",
	} {
		result, err := db.Verify(t.Context(), parse(t, tools), strings.NewReader(text), state.Options{})
		if got, _ := json.Marshal(result); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}
