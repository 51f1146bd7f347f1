package cmake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/shim"
)

func init() { results.ServeAs("ctest", serveCTest) }

// maxPattern is within what ctest can compile.
const maxPattern = 20 << 10

const sourceExtensions shell.Words = ".c .h .cc .cpp .cxx .hpp"

func narrow(inv *results.Invocation, part results.Part) bool {
	return inv.StandIn("ctest", part, runsTests)
}

// runsTests leaves out dashboards and scripts, and the flags that a -R does not narrow.
func runsTests(c shell.Command) bool {
	return c.Is("ctest") && !c.Sets("-N --show-only --version --help --print-labels --list-presets --build-and-test "+
		"-S --script -SP -D --dashboard -T --test-action -M --test-model -U --union --rerun-failed --")
}

type listedTest struct {
	Name       string
	Command    []string
	Properties []struct {
		Name  string
		Value json.RawMessage
	}
}

// serveCTest stands in for ctest. It asks the gate's own command for its tests, and runs those of them that are picked.
func serveCTest(r results.Request, args []string) int {
	if !runsTests(shell.Command{Words: append([]string{"ctest"}, args...)}) {
		return shim.Become("ctest", args...)
	}
	var listing struct{ Tests []listedTest }
	output, ok := shim.Output("ctest", append(slices.Clone(args), "--show-only=json-v1")...)
	// Flags such as -V print before it.
	_, document, _ := strings.Cut("\n"+output, "\n{")
	if !ok || json.NewDecoder(strings.NewReader("{"+document)).Decode(&listing) != nil {
		return shim.Become("ctest", args...)
	}
	if r.List {
		for _, test := range listing.Tests {
			results.PrintListed("", test.Name)
		}
		return 0
	}
	picked := pickTests(r, listing.Tests)
	var patterns []string
	for _, test := range listing.Tests {
		if picked[test.Name] {
			patterns = append(patterns, "^"+regexp.QuoteMeta(test.Name)+"$")
		}
	}
	if len(patterns) == 0 {
		fmt.Println(noTests)
		return 0
	}
	// The last -R is the one that counts.
	if pattern := strings.Join(patterns, "|"); len(pattern) <= maxPattern {
		args = append(args, "-R", pattern)
	}
	if r.StopAtFailure {
		args = append(args, "--stop-on-failure")
	}
	return shim.Become("ctest", args...)
}

// pickTests also names the tests that the picked ones must follow, whose files they may need.
func pickTests(r results.Request, tests []listedTest) map[string]bool {
	byName, picked := map[string]listedTest{}, map[string]bool{}
	for _, test := range tests {
		byName[test.Name] = test
	}
	var add func(name string)
	add = func(name string) {
		if picked[name] {
			return
		}
		picked[name] = true
		for _, property := range byName[name].Properties {
			var earlier []string
			if property.Name == "DEPENDS" && json.Unmarshal(property.Value, &earlier) == nil {
				for _, other := range earlier {
					add(other)
				}
			}
		}
	}
	inFile := map[string][]listedTest{}
	for _, pick := range r.Tests {
		if pick.Suite+pick.Name != "" {
			// A JUnit report gives the name as the suite too.
			name := cmp.Or(pick.Suite, pick.Name)
			if _, listed := byName[name]; !listed {
				name, _, _ = strings.Cut(name, " #")
			}
			add(name)
			continue
		}
		if _, known := inFile[pick.File]; !known {
			inFile[pick.File] = testsOf(r, pick.File, tests)
		}
		for _, test := range defining(pick, inFile[pick.File]) {
			add(test.Name)
		}
	}
	return picked
}

// testsOf finds the tests whose command names a file, or whose program has its name compiled in.
// ctest knows nothing of sources, so one that is found in no program may be in any.
func testsOf(r results.Request, file string, tests []listedTest) []listedTest {
	if info, err := os.Stat(filepath.Join(r.Root, file)); err != nil || info.IsDir() {
		return nil
	}
	isSource, name, holds := sourceExtensions.Has(path.Ext(file)), path.Base(file), map[string]bool{}
	found := lists.Filter(tests, func(test listedTest) bool {
		return slices.ContainsFunc(test.Command, func(word string) bool {
			if _, known := holds[word]; !known && isSource && filepath.IsAbs(word) {
				holds[word] = bytes.Contains(readProgram(word), []byte(name))
			}
			return holds[word] || strings.HasSuffix("/"+word, "/"+name)
		})
	})
	if isSource && len(found) == 0 {
		return tests
	}
	return found
}

// readProgram is empty for anything else that a command may name, such as a device.
func readProgram(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return nil
	}
	program, _ := os.ReadFile(file)
	return program
}

// defining narrows a file's tests to a definition, where each case is a test of its own.
func defining(pick facts.Pick, tests []listedTest) []listedTest {
	own := lists.Filter(tests, func(test listedTest) bool { return strings.Contains(test.Name, pick.Definition) })
	if len(own) == 0 {
		return tests
	}
	return own
}
