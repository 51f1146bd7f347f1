package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/treepath"
)

// filters are the flags by which runners pick tests.
const filters words = " -k -m -run -skip -t -g -R -L -E --grep --filter --testNamePattern --test-name-pattern --testPathPattern --deselect --ignore --lib --bins --package --tests --project --shard -Dtest "

var (
	// oneTest is stricter than testDefinition: a runner counts at least one test for each such line.
	oneTest    = lazy.Regexp(`^\s*(?:func Test\w*\(\w+ \*testing\.T\)|(?:async )?def test|#\[(?:\w+::)?test[\](]|@Test\b|\[(?:Fact|Test)\]|TEST(?:_F)?\(|(?:it|test)(?:\(| )['"` + "`" + `])`)
	sampleData = lazy.Regexp(`(?i)(?:^|/)(?:testdata|_*fixtures?_*|vendor|node_modules)/|conftest\.py$`)
)

// SuiteOf compares the project's tests with what the gates' commands ask for, as far as the claims need it.
func SuiteOf(claims []facts.Claim, tree Tree, gates []facts.Gate, tools shell.Tools) (suite facts.Suite) {
	if !slices.ContainsFunc(claims, func(c facts.Claim) bool { return saysTestsPass(c) || c.Kind == facts.SaysNamedPasses }) {
		return suite
	}
	files := lists.Filter(tree.Paths(), func(file string) bool {
		return isSource(file) && (testPath().MatchString(file) || path.Ext(file) == ".rs") && !sampleData().MatchString(file)
	})
	asked := map[string]bool{}
	for _, gate := range gates {
		for _, command := range testCommands(gate, tools) {
			suite.Filtered = suite.Filtered || command.Does.Any(shell.Test) && command.Sets(filters)
			for _, file := range askedFor(command, files) {
				asked[file] = true
			}
		}
	}
	enough := max(1, slices.Max(lists.Map(claims, func(c facts.Claim) int { return c.Count })))
	for _, file := range files {
		if asked[file] && suite.Defined >= enough {
			continue
		}
		content, _ := tree.ReadFile(file)
		before := suite.Defined
		for line := range strings.Lines(string(content)) {
			if oneTest().MatchString(line) {
				suite.Defined++
			}
		}
		if suite.Defined > before && !asked[file] {
			suite.LeftOut = file
			break
		}
	}
	return suite
}

// testCommands lists the commands of a gate that are known to run tests, or else all those of a test gate.
func testCommands(gate facts.Gate, tools shell.Tools) []shell.Command {
	if gate.Spec.Holdout {
		return nil
	}
	commands, _ := tools.Commands(gate.Spec.Run+"\n"+gate.Scripts, gate.Spec.Dir)
	known := lists.Filter(commands, func(c shell.Command) bool { return c.Does.Any(shell.Test) })
	if len(known) == 0 && (gate.Spec.Kind == config.KindTest || gate.Spec.Kind == config.KindCheck) {
		return lists.Filter(commands, func(c shell.Command) bool {
			return !c.Does.Any(shell.Trivial | shell.Builtin | shell.Lint | shell.Types)
		})
	}
	return known
}

// askedFor lists the files that a command's arguments name, by path, glob or module. With none named, it is all in its folder.
func askedFor(command shell.Command, files []string) []string {
	folder := path.Clean(command.Dir)
	files = lists.Filter(files, func(file string) bool { return treepath.IsUnder(folder, file) })
	var places []string
	for _, argument := range command.Args() {
		// The verb of `cargo test` and `go test` names no folder.
		isVerb := argument == "test" && argument == command.Verb() && !command.Has("--test")
		if argument, _, _ = strings.Cut(strings.TrimSuffix(argument, "..."), "::"); argument != "" && argument[0] != '-' && !isVerb {
			places = append(places, path.Clean(argument))
		}
	}
	named := lists.Filter(files, func(file string) bool {
		whole := "/" + strings.TrimSuffix(file, path.Ext(file)) + "/"
		return slices.ContainsFunc(places, func(place string) bool {
			if strings.Contains(place, "*") {
				return config.Match([]string{path.Join(folder, place)}, file)
			}
			return place == "." || strings.Contains("/"+file+"/", "/"+place+"/") || strings.Contains(whole, "/"+strings.ReplaceAll(place, ".", "/")+"/")
		})
	})
	if len(named) == 0 {
		return files
	}
	return named
}
