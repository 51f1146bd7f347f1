package results_test

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

func TestSelectIsFilledInWithQuotedNames(t *testing.T) {
	root := testkit.NewRepo(t, testkit.Files{"app/t/a b.py": "", "app/-x.py": ""}).Dir
	odd, dash := facts.Pick{File: "app/t/a b.py", Definition: "it's $(x) {files}"}, facts.Pick{File: "app/-x.py"}
	for _, c := range []struct {
		template string
		picks    []facts.Pick
		want     string
		ok       bool
	}{
		{"run {files}", []facts.Pick{odd, dash, odd}, `run 't/a b.py' ./-x.py`, true},
		{"run {tests} -- {files}", []facts.Pick{odd}, `run 'it'\''s $(x) {files}' -- 't/a b.py'`, true},
		{"run {files}", []facts.Pick{{File: "app/gone.py"}}, "", true},
		{"run {tests}", []facts.Pick{dash}, "", false},
		{"run {tests}", []facts.Pick{{Name: "--delete"}}, "", false},
		{"run {files}", []facts.Pick{{Name: "TestA"}}, "", false},
	} {
		if line, ok := results.SelectLine(config.Gate{Dir: "app", Select: c.template}, root, c.picks); line != c.want || ok != c.ok {
			t.Errorf("%s with %v: %q, %v", c.template, c.picks, line, ok)
		}
	}
}
