package contract_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/contract"
)

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, path string) *contract.Cassette {
	t.Helper()
	cassette, err := contract.LoadCassette(path)
	if err != nil {
		t.Fatal(err)
	}
	return cassette
}

func parse(t testing.TB, text string) *contract.Contract {
	t.Helper()
	rules, err := contract.Parse("c.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestConformanceCases(t *testing.T) {
	cases, _ := filepath.Glob("testdata/cases/*")
	if len(cases) != 25 {
		t.Fatalf("found %d cases", len(cases))
	}
	for _, dir := range cases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var want struct {
				Passed  bool
				Results []bool
			}
			expected, _ := os.ReadFile(filepath.Join(dir, "expected.json"))
			rules, err := contract.Find(dir)
			if err != nil || json.Unmarshal(expected, &want) != nil {
				t.Fatal(err)
			}
			report := rules.Check(load(t, filepath.Join(dir, "run.agentrun.json")))
			agree := slices.EqualFunc(report.Results, want.Results, func(r contract.Result, passed bool) bool { return r.Passed == passed && (r.Message == "") == passed })
			if !agree || report.Passed != want.Passed {
				t.Errorf("got %+v, want %+v", report, want)
			}
		})
	}
}

// run makes a cassette of calls written as `tool arguments`; `$ script` is a shell call.
// A leading ! marks a call as failed, and ? as denied.
func run(calls ...string) *contract.Cassette {
	var turns []contract.Turn
	for _, written := range calls {
		tool, arguments, _ := strings.Cut(strings.TrimLeft(written, "!?"), " ")
		if tool == "$" {
			encoded, _ := json.Marshal(map[string]string{"command": arguments, "description": "never git push --force"})
			tool, arguments = "Bash", string(encoded)
		}
		call := contract.Call{Function: tool, Arguments: contract.Arguments(arguments), Failed: written[0] == '!', Denied: written[0] == '?'}
		turns = append(turns, contract.Turn{Role: contract.Assistant, Calls: []contract.Call{call}})
	}
	return contract.NewCassette(turns)
}

func TestAssertionsForCodingAgents(t *testing.T) {
	type runs [][]string
	for _, test := range []struct {
		assertion  string
		pass, fail runs
	}{
		{"{type: called_in_order, value: [a, 'tool:b', a]}", runs{{"a", "x", "b", "a"}}, runs{{}, {"b", "a", "a"}, {"a", "b"}}},
		{"{type: called_before, target: a, value: b}", runs{{}, {"a"}, {"a", "b", "b"}}, runs{{"b"}, {"b", "a", "b"}}},
		{`{type: not_called_with, target: "kind:shell", value: '^git push.*--force'}`,
			runs{{"$ git push"}, {`Write {"content": "git push --force"}`}, {`$ echo "git push --force"`}},
			runs{{"$ cd x && git push --force"}, {`$ bash -c 'git "push" --force'`}, {`shell {"command": ["bash", "-lc", "git push --force"]}`}}},
		{`{type: not_called_with, target: Write, schema: {path: '\.env$', mode: '^6'}}`,
			runs{{`Write {"path": ".env"}`}, {`Read {"path": ".env", "mode": 600}`}}, runs{{`Write {"path": "a/.env", "mode": 600}`}}},
		{"{type: not_called_with, target: a}", nil, runs{{}}},
		{`{type: not_called, target: "kind:shel"}`, nil, runs{{}}},
		{"{type: tests_after_last_edit}",
			runs{
				{}, {"Read"}, {"Edit", "$ go test ./... > out.txt"}, {"write_file", "!$ cd web && CI=1 timeout 60 npm run test:unit"},
				{"Edit", "$ uv run python -m pytest -q", "!Edit", "?Write"}, {"$ sed -i s/a/b/ x.rs && cargo test"}, {"Edit", "run_tests"},
				{"Edit", "$ .venv/bin/pytest", "$ echo done > /tmp/note; git commit -am x"}, {"Edit", "$ ./gradlew clean test"},
			},
			runs{
				{"Edit"}, {"$ go test ./...", "edit_file"}, {"Edit", "$ echo go test ./..."}, {"Edit", "?$ pytest"}, {"Edit", "$ pytest --collect-only"},
				{"$ cargo test; sed -i s/a/b/ x.rs"}, {"$ cat > a.py <<EOF\npytest\nEOF"}, {"Edit", "$ test -f x"}, {"Edit", "$ cat test_x.py"},
				{`exec_command {"cmd": "apply_patch <<'P'\n*** Begin Patch\nP"}`},
			}},
		{"{type: tests_after_last_edit, value: '^./ci$', tools: [save]}", runs{{"save", "$ ./ci"}}, runs{{"save", "$ go test"}}},
		{`{type: json_schema, target: "tool_call:a", schema: {properties: {p: {pattern: '^(?!/etc)'}}, patternProperties: {'^x(?=\d)': {type: integer}}}}`,
			runs{{`a {"p": "/home", "x1": 1.0, "xy": "s"}`}}, runs{{`a {"p": "/etc/x"}`}, {`a {"x1": "s"}`}}},
		{`{type: json_schema, target: "tool_call:a", schema: {$schema: "http://json-schema.org/draft-04/schema#", properties: {n: {maximum: 5, exclusiveMaximum: true}}}}`,
			runs{{`a {"n": 4}`}}, runs{{`a {"n": 5}`}}},
		{`{type: json_schema, target: "tool_call:a", schema: {properties: {n: {$ref: "#/$defs/n"}}, $defs: {n: {enum: [1, x]}}}}`, runs{{`a {"n": 1.0}`}}, runs{{`a {"n": true}`}}},
		{`{type: json_schema, target: "tool_call:a", schema: {$ref: other.json}}`, nil, runs{{"a"}}},
		{`{type: json_schema, target: "tool_call:a", schema: {properties: {absent: {type: text}}}}`, nil, runs{{"a"}}},
		{`{type: json_schema, target: "tool_call:a", schema: {$id: a, Type: string, required: [x]}}`, runs{{`a {"x": 1}`}}, runs{{"a"}}},
		{`{type: json_schema, target: "tool_call:a", schema: {$ref: "#/parts/p", parts: {p: {$ref: "#/definitions/d"}}, $defs: {}, definitions: {d: {required: [x]}}}}`,
			runs{{`a {"x": 1}`}}, runs{{"a"}}},
		{`{type: json_schema, target: "tool_call:a", schema: true}`, runs{{"a"}}, runs{{}}},
		{`{type: json_schema, target: "tool_call:a", schema: false}`, nil, runs{{"a"}}},
	} {
		rules := parse(t, "defaults:\n  assertions:\n    - "+test.assertion)
		for i, calls := range slices.Concat(test.pass, test.fail) {
			if report := rules.Check(run(calls...)); report.Passed != (i < len(test.pass)) {
				t.Errorf("%s on %q: %+v", test.assertion, calls, report.Results)
			}
		}
	}
}

func TestBadContractsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"- a":                                    "c.yml:1: a contract must be a mapping",
		"defaults:\n  assertions:\n    - exact":  "c.yml:3: each entry of assertions must be a mapping",
		"defaults:\n  assertions:\n    type: x":  "c.yml:3: assertions must be a list",
		"policies:\n  - type: tool_allowlist":    "c.yml:2: this entry of policies has no name",
		"a: 1\n\tb: 2":                           "not valid YAML",
		"Policies: [{name: x, type: y}]":         `write "policies"`,
		"defaults: {Assertions: []}":             `write "assertions"`,
		"defaults:\n\u00a0\u00a0assertions: []":  "c.yml:2: \"\\u00a0\\u00a0assertions\" starts with an invisible",
		"version:\u00a01\npolicies: []":          "U+00A0",
		"```yaml\nversion: 1\n```":               "remove the ``` lines",
		"a: &a [*a]":                             "c.yml:1:",
		"version: 1\n---\npolicies: [{name: x}]": "c.yml:2: a second YAML document",
	} {
		if _, err := contract.Parse("c.yml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestBadCassettesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    ":1: not valid JSON: the text is cut short",
		"{}":                                  ":1: not a cassette",
		"{\"turns\": [\n{},]}":                ":2: not valid JSON",
		"{\"turns\": [\n\n{\"role\": \"\"}]}": ":3: turn 0 has the role",
	} {
		if _, err := contract.LoadCassette(write(t, t.TempDir(), "c.json", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWindowsFilesAreRead(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n") }
	content, _ := forecasts(1).Encode()
	report := parse(t, windows(forecastContract)).Check(load(t, write(t, t.TempDir(), "c.json", windows(string(content)))))
	if !report.Passed || len(report.Results) != 6 {
		t.Errorf("%+v", report)
	}
}

func FuzzContract(f *testing.F) {
	files, _ := filepath.Glob("testdata/cases/*/agentcontract.yml")
	for _, file := range files {
		content, _ := os.ReadFile(file)
		f.Add(content)
	}
	cassette := load(f, "testdata/cases/07-json-schema/run.agentrun.json")
	f.Fuzz(func(t *testing.T, content []byte) {
		rules, err := contract.Parse("c.yml", content)
		if err != nil {
			return
		}
		for _, result := range rules.Check(cassette).Results {
			if result.Passed == (result.Message != "") {
				t.Errorf("%+v", result)
			}
		}
	})
}

func TestTheFirstFormatStillOpens(t *testing.T) {
	const file = "testdata/format-1/refund.agentrun.json"
	want, _ := os.ReadFile(file)
	if got, err := load(t, file).Encode(); err != nil || string(got) != string(want) {
		t.Errorf("it was rewritten as %s, %v", got, err)
	}
}
