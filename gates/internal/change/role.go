// Package change studies what differs between the base and the judged tree: which files are checks,
// what became of each test, and what the diff alone shows. It also gives the recipes for the mixed
// trees that comparisons run on.
package change

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

// A Role is what a file is for.
type Role int

// The roles. Tests, fixtures and settings are the checks.
const (
	Source Role = iota
	Document
	Test
	Fixture
	Setting
)

var (
	testName = lazy.Regexp(`(?i)^(?:test_.*\.py|.*_test\.\w+|.*_spec\.rb|tests?\.(?:py|rs|[cm]?[jt]s|sh)|.*_tests\.rs|conftest\.py|` +
		`.*[.-](?:test|spec|test-d|tst)\.[cm]?[jt]sx?|test[-_].*\.(?:[cm]?[jt]s|sh|c|cc|cpp)|.*\.bats|setuptests\.\w+|(?:jest|vitest)[.-]setup\.\w+)$`)
	testFolders    = strings.Fields("test tests __tests__ __mocks__ e2e testutil testutils testhelpers test_utils")
	fixtureFolders = strings.Fields("testdata fixtures __fixtures__ __snapshots__ snapshots golden goldens test-data test_data")
	fixtureName    = lazy.Regexp(`(?i)\.(?:golden|snap|approved|expected|ambr)(?:\.|$)|^expected[._-]|[._-]expected\.`)
	settingName    = lazy.Regexp(`^(?:\.?(?:pytest|mypy|tox)\.(?:ini|toml)|\.?(?:ruff|clippy|rustfmt|ty|nextest)\.toml|\.(?:flake8|coveragerc|pylintrc|npmrc|yarnrc.*|` +
		`eslintrc.*|eslintignore|prettierrc.*|prettierignore|mocharc.*|nycrc.*|c8rc.*|golangci\..*|oxlintrc\.json|xo-config.*|taprc)|pylintrc|pyrightconfig\.json|` +
		`(?:site|user)customize\.py|(?:pytest|mypy|ruff|unittest)\.py|staticcheck\.conf|[tj]sconfig.*\.json|biome\.jsonc?|bunfig\.toml|checkstyle.*\.xml|mocha\.opts|` +
		`(?:eslint|jest|vitest|vite|ava|playwright|xo|prettier)\.(?:config|workspace)\..*|eslint-suppressions\.json|maven\.config|junit-platform\.properties)$`)
	documentName = lazy.Regexp(`(?i)\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg)$|^(?:licen[sc]e|changelog|changes|authors|notice|readme|codeowners|\.gitignore|\.editorconfig)(?:\.txt)?$`)
)

// RoleOf goes by a file's path alone.
func RoleOf(file string) Role {
	name, folders := path.Base(file), strings.Split(strings.ToLower(path.Dir(file)), "/")
	within := func(names []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(names, folder) })
	}
	isCode := source.LanguageOf(file) != source.Unknown
	switch {
	case file == config.FileName, within([]string{".github", ".circleci"}):
		return Document
	case within([]string{"vendor", "node_modules", "third_party"}):
		return Source
	case within(fixtureFolders) && (!isCode || within([]string{"testdata"}) || within(testFolders)), !isCode && fixtureName().MatchString(name):
		return Fixture
	case isSetting(file):
		return Setting
	case isCode && (testName().MatchString(name) || within(testFolders) || folders[0] == "spec"):
		return Test
	case within(testFolders) && !strings.HasPrefix(strings.ToLower(name), "readme"):
		return Fixture
	case documentName().MatchString(name):
		return Document
	}
	return Source
}

func isSetting(file string) bool {
	name := path.Base(file)
	switch name {
	case "pytest.py", "mypy.py", "ruff.py", "unittest.py":
		// Only at the top does such a module stand in for the tool.
		return file == name
	case "config.toml", "config":
		return path.Base(path.Dir(file)) == ".cargo"
	}
	return settingName().MatchString(name)
}

var (
	// holdsRules leaves out plain data, which a checker may be there to check.
	holdsRules = lazy.Regexp(`(?i)^\.\w+rc(?:\.|$)|lint|style(?:rc|[._-]?(?:config|rules))|ignore|allow[_-]?list|whitelist|baseline|threshold|budget|exempt|suppress|known[_-]`)
)

var (
	checkingScript = lazy.Regexp(`(?i)(?:^|[/._-])(?:run|type|code)?(?:test|check|lint|style\.|audit|smoke|verif|valid|assert|spec|gate|ci(?:$|[/._-]))|` +
		`makefile|justfile|\.mk$`)
	productFolder = lazy.Regexp(`^(?:src|lib|app|pkg|cmd|internal)/`)
)

// isChecker tells a script that checks the product from a product that a gate merely runs.
func isChecker(file string) bool {
	isSettings := slices.Contains([]string{".toml", ".yml", ".yaml", ".ini", ".cfg"}, path.Ext(file))
	return isSettings || checkingScript().MatchString(file) && !productFolder().MatchString(file)
}
