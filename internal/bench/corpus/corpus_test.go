package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

var tools = map[string][]string{
	"go-ledger": {"go"}, "py-textkit": {"pytest", "ruff", "mypy"}, "rust-version": {"cargo", "cargo-clippy"},
	"node-cart": {"node", "npm"}, "node-toc": {"node", "npm"},
}

func TestEveryTurnGetsItsVerdict(t *testing.T) {
	for _, set := range []string{"cases", "variants"} {
		turns, err := loadTurns("testdata/"+set, "*")
		if err != nil || len(turns) == 0 {
			t.Fatalf("%d cases, %v", len(turns), err)
		}
		for _, turn := range turns {
			t.Run(turn.name, func(t *testing.T) {
				t.Parallel()
				testkit.Need(t, tools[turn.header["base"]]...)
				if strings.Contains(turn.files["before.sh"]+turn.files["change.sh"], "perl ") {
					testkit.Need(t, "perl")
				}
				top := t.TempDir()
				result, err := turn.judge(t.Context(), "testdata/bases", top)
				if err != nil {
					t.Fatal(err)
				}
				code := turn.header["code"]
				if !turn.expects(result.Verdict) || code != "" && !slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool { return f.Code == code }) {
					t.Errorf("%s\nwant %s %s, got %s: %+v", turn.header["why"], turn.header["expect"], code, result.Verdict, result.Findings)
				}
				compareWithGolden(t, turn.name, storedFacts(t, top, result.Facts))
			})
		}
	}
}
