package config

import (
	"strings"
	"testing"
)

func TestStateExpectationsKeepTheirSpelling(t *testing.T) {
	for written, want := range map[string]string{
		"12.50": "12.50", "007": `"007"`, "99999999999999999999": "99999999999999999999", "True": "true", "~": "null", "'42'": `"42"`,
		"2031-05-06": `"2031-05-06"`, "[]": "[]", "[{b: 1, a: [x]}]": `[{"b": 1, "a": ["x"]}]`,
	} {
		parsed, err := Parse("flow.yml", []byte("state: [{db: a.db, query: select 1, expect: "+written+"}]"))
		if err != nil || string(parsed.State[0].Expect) != want {
			t.Errorf("%s: got %+v, %v", written, parsed.State, err)
		}
	}
}

func TestStateFaultsNameTheLine(t *testing.T) {
	for keys, want := range map[string]string{
		"query: select 1":                        "flow.yml:2: a state check needs one of",
		"query: select 1\n  expect:":             "flow.yml:4: expect: it is empty",
		"query: select 1\n  count: 1":            "flow.yml:4: count is",
		"query: select 1\n  changed_by: some":    "flow.yml:4: changed_by must be a number",
		"table: t\n  expect: paid":               "flow.yml:4: with `table:`",
		"table: t\n  where: id = 1":              "flow.yml:4: where goes with",
		"table: t\n  count: 1\n  exists: true":   "flow.yml:5: count and exists",
		"registry: ../tools.json":                "flow.yml:3: the registry is read from the base",
		"table: t\n  count: 1\n  events: e.json": "flow.yml:5: events goes with",
	} {
		if _, err := Parse("flow.yml", []byte("state:\n- db: a.db\n  "+keys)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", keys, err, want)
		}
	}
}
