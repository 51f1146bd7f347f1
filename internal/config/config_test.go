package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

const sample = `version: 1
gates:
  - name: vérifier
    kind: test
    run: go test ./...
    dir: backend/
    paths: ["backend/**"]
    timeout: 10m
    when: [run, verify]
  - run: true
max_iterations: 3
waive:
  - test: TestSlow
    reason: waits for a vendor
    expires: 2030-01-31
`

func asUTF16(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []Gate{
		{Name: "vérifier", Kind: KindTest, Run: "go test ./...", Dir: "backend", Paths: []string{"backend/**"}, Timeout: 10 * time.Minute, When: []string{"run", "verify"}},
		{Name: "check", Kind: KindCheck, Run: "true"},
	}
	for name, text := range map[string]string{
		"clean":           sample,
		"BOM":             "\ufeff" + sample,
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":          asUTF16(sample),
		"trailing spaces": strings.ReplaceAll(sample, "\n", "  \n\n"),
		"letter case":     strings.NewReplacer("kind: test", "kind: Test", "[run,", "[RUN,", "10m", "10M").Replace(sample),
		"document marks":  "---\n" + sample + "---\n",
		"backslash":       strings.Replace(sample, "dir: backend/", `dir: .\backend`, 1),
	} {
		config, err := Parse(FileName, []byte(text))
		if err != nil || !reflect.DeepEqual(config.Gates, want) || *config.MaxIterations != 3 || config.Waive[0].Expires != "2030-01-31" {
			t.Errorf("%s: %+v, %v", name, config, err)
		}
	}
}

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1\ngate:\n":                              `flow.yml:2: unknown key "gate"; did you mean "gates"?`,
		"gates:\n  - run: x\n    command: y\n":             `flow.yml:3: unknown key "command"; the keys here are: `,
		"gates:\n  - name: x\n":                            "flow.yml:2: this gate has no command",
		"gates:\n  - run: x\n    kind: unit\n":             `flow.yml:3: kind cannot be "unit"; use one of: test,`,
		"gates:\n  - run: x\n    timeout: 30\n":            "flow.yml:3: timeout must be a time with a unit",
		"gates:\n  - run: x\n    dir: ../y\n":              `flow.yml:3: dir "../y" is outside`,
		"gates:\n  - run: [ -f x ]\n":                      "flow.yml:2: run must be text (put quotes around it)",
		"gates:\n- {name: a, run: x}\n- {name: a, run: y}": `flow.yml:3: two gates are named "a"`,
		"gates:\n  test:\n    run: x\n":                    "flow.yml:2: gates must be a list",
		"gates:\n\t- run: x\n":                             "indent with spaces",
		"protect:\n  - ok\n  - \"a/{b\"\n":                 "flow.yml:3: ",
		"version: 2\n":                                     "flow.yml:1: this flow reads version 1",
		"max_iterations: 0\n":                              "flow.yml:1: max_iterations must be 1 or more",
		"max_iterations: 1.5\n":                            "flow.yml:1: max_iterations must be a whole number",
		"version: 1\nversion: 1\n":                         `flow.yml:2: "version" is given twice`,
		"waive:\n  - test: T\n    reason: r\n":             "flow.yml:2: a waiver needs a last day",
		"waive:\n  - reason: r\n    expires: 2030-01-01":   "flow.yml:2: this names nothing",
		"version: 1\n# caf\xe9\n":                          "flow.yml:2: not UTF-8 text",
		"version: 1\n---\nversion: 1\n":                    "a second YAML document",
		strings.Repeat("#", MaxSize+1):                     "larger than the limit of 1 MiB",
	} {
		if _, err := Parse(FileName, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestPastedTextIsNamedAsTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nversion: 1\n```\n":          "remove the ``` lines",
		"version:\u00a01\ngates: []\n":        "invisible character U+00A0",
		"gates:\n\u00a0\u00a0- run: x\n":      "flow.yml:2: retype the invisible character",
		`protect: [db\migrations]`:            "with / between folders",
		`protect: ['db\**']`:                  "with / between folders",
		"protect: db/**, ci/**":               "read as one glob",
		"protect: [“db/**”]\n":                "flow.yml:1: protect is in curly quotes",
		"gates:\n- run: x\n  paths: ‘src/**’": "flow.yml:3: paths is in curly quotes",
		"max_iterations: \"3\"\n":             "a whole number, without quotes",
	} {
		if _, err := Parse(FileName, []byte(text)); err == nil || !strings.Contains(strings.Replace(err.Error(), "an item of ", "", 1), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for glob, want := range map[string]bool{
		"db/**": true, "db": true, "db/": true, "./db/migrations": true, "*.sql": true, "migrations": true, "/db/*/*.sql": true,
		"/migrations": false, "db/*.sql": false, "d": false,
	} {
		if got := Match([]string{glob}, "db/migrations/1.sql"); got != want {
			t.Errorf("%s: %v", glob, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("gates: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("f.yml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "f.yml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
