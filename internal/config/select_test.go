package config_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/internal/config"
)

func TestSelectIsChecked(t *testing.T) {
	for gate, want := range map[string]string{
		"kind: test\n    select: pytest {files}":                 "",
		"kind: check\n    select: cd x && ./t --only={tests} -v": "",
		"kind: test\n    select: pytest":                         "flow.yml:5: select names no tests",
		"kind: lint\n    select: ruff {files}":                   "flow.yml:5: select is for a gate that runs tests",
		"kind: test\n    select: pytest -k \"{tests}\"":          "flow.yml:5: flow quotes each name itself",
		"kind: test\n    select: sh -c 'pytest {files}'":         "flow.yml:5: flow quotes each name itself",
		"kind: test\n    select: pytest {files} (":               "flow.yml:5: select is not a shell command",
	} {
		_, err := config.Parse("flow.yml", []byte("version: 1\ngates:\n  - run: make test\n    "+gate+"\n"))
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v, want %q", gate, err, want)
		}
	}
}
