package rust

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/shim"
)

func init() { results.ServeAs("cargo", serveCargo) }

// valuedFlags are those of cargo test and of a test binary that take the next word.
const valuedFlags shell.Words = "-p --package --exclude -F --features -j --jobs --profile --target --target-dir --manifest-path --bin " +
	"--test --example --bench --config --color --message-format -Z --skip --test-threads"

// maxFilters is how many bytes of names go on a command line.
const maxFilters = 100 << 10

func narrow(inv *results.Invocation, part results.Part) bool {
	others := inv.Reaches(func(c shell.Command) bool { return c.Calls("cargo", "nextest llvm-cov") })
	return len(others) == 0 && inv.StandIn("cargo", part, runsTests)
}

func runsTests(c shell.Command) bool {
	return c.Calls("cargo", "test") && !c.Sets("--no-run --list --format -h --help")
}

// serveCargo stands in for cargo. It asks the gate's own command for its tests, and runs those of them that are picked.
func serveCargo(r results.Request, args []string) int {
	call := shell.Command{Words: append([]string{"cargo"}, args...)}
	if !runsTests(call) {
		return shim.Become("cargo", args...)
	} else if !r.List && !slices.ContainsFunc(r.Tests, func(pick facts.Pick) bool { return mayApply(r, pick) }) {
		return runNothing()
	}
	if !slices.Contains(args, "--") {
		args = append(args, "--")
	}
	tests, ok := list(args)
	switch {
	case !ok:
		return shim.Become("cargo", args...)
	case r.List:
		for _, test := range tests {
			results.PrintListed(test.Suite, test.Name)
		}
		return 0
	}
	if tests = pickTests(r, tests); len(tests) == 0 {
		return runNothing()
	}
	if r.StopAtFailure {
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--no-fail-fast" })
	}
	return shim.Become("cargo", append(args, filters(call, tests)...)...)
}

func runNothing() int {
	fmt.Println("running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; none is picked")
	return 0
}

// list is false if the tests do not build, or if the output does not say which binary has them.
func list(args []string) (tests []facts.Test, ok bool) {
	args = lists.Filter(args, func(arg string) bool { return arg != "-q" && arg != "--quiet" })
	var output bytes.Buffer
	if shim.Run(context.Background(), &output, &output, "cargo", append(args, "--list")...) != 0 {
		return nil, false
	}
	suite := ""
	for line := range strings.Lines(output.String()) {
		line = results.Clean(line)
		if next := suiteOf(line); next != "" {
			suite = next
		} else if strings.HasSuffix(line, ": test") || strings.HasSuffix(line, ": benchmark") {
			name, _ := nameOf(line[:strings.LastIndexByte(line, ':')])
			tests = append(tests, facts.Test{Suite: suite, Name: name})
		}
	}
	return tests, !slices.ContainsFunc(tests, func(test facts.Test) bool { return test.Suite == "" })
}

// filters narrow a call to some of its tests. With none, it runs whole.
func filters(call shell.Command, tests []facts.Test) (words []string) {
	exact := true
	for _, test := range tests {
		// rustdoc splits its arguments at spaces, so only a word of a doc test's name can select it.
		file, item, _ := strings.Cut(test.Name, " - ")
		words = append(words, strings.Fields(item + " " + file)[0])
		exact = exact && !strings.HasSuffix(test.Suite, docTests)
	}
	// Filters add up, so a loose one could bring in a test that the gate's own leave out.
	hasOwn := len(slices.DeleteFunc(call.Operands(valuedFlags), func(word string) bool { return strings.HasPrefix(word, "+") })) > 1
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	switch {
	case len(strings.Join(words, " ")) > maxFilters, !exact && (hasOwn || call.Has("--exact")):
		return nil
	case exact && !call.Has("--exact"):
		return append(words, "--exact")
	}
	return words
}
