package rust

import (
	"slices"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

func adjust(inv *results.Invocation, c shell.Command) (edits []shell.Edit, known bool) {
	at := slices.Index(c.Words, c.Verb())
	if c.Calls("cargo", "nextest") && c.Word(at+1) == "run" {
		at++
	} else if !c.Calls("cargo", "test") {
		return nil, c.Is("cargo")
	}
	inv.Runs["cargo"], inv.IsTest = true, true
	for i, word := range c.Words {
		if word == "-q" || word == "--quiet" {
			edits = append(edits, c.Remove(i))
		}
	}
	if !c.Sets("--no-fail-fast --fail-fast --max-fail") {
		edits = append(edits, c.After(at, "--no-fail-fast")...)
	}
	return edits, true
}

func formats(s results.Scope) []results.Format {
	return []results.Format{
		&cargoTest{Run: s.NewRun(cargoRunner)}, &nextest{Run: s.NewRun("cargo nextest")}, s.BreaksOn("error: could not compile `"),
	}
}

var (
	rustfmtDiff = lazy.Regexp(`^Diff in (.+?)(?::| at line )(\d+):$`)
	lintName    = lazy.Regexp(`index\.html#(\w+)$`)
)

// findings reads rustfmt, and the name of a lint, which clippy gives only in a link below its finding.
func findings(f *results.Findings) func(string) bool {
	return func(line string) bool {
		if m := results.Submatch(line, "Diff in ", rustfmtDiff); m != nil {
			f.Unformatted(m[1], results.Number(m[2]))
			return true
		} else if m := results.Submatch(line, "= help: for further", lintName); m != nil && f.Continues {
			f.Report.Diagnostics[len(f.Report.Diagnostics)-1].Rule = "clippy::" + m[1]
			return true
		}
		return false
	}
}

var cannotRun = []results.Sign{
	{Prefix: "error: ", Part: "no such command: "},
	{Prefix: "error: ", Part: "is not installed for the toolchain"},
	{Prefix: "error: toolchain ", Part: "is not installed"},
	{Prefix: "error: ", Part: "rustup could not choose a version"},
	{Prefix: "error: rustc ", Part: "is not supported by the following package"},
	{Prefix: "error: ", Part: "cannot be built because it requires rustc"},
	{Prefix: "error: linker ", Part: "not found"},
	{Prefix: "error: ", Part: "failed to download"},
	{Part: "but --offline was specified"},
	{Prefix: "failed to read root of directory source", Indented: true},
}
