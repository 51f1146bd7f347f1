package change

import (
	"path"
	"strings"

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
	testFolder = lazy.Regexp(`(?i)^(?:spec|(?:.*?/)??(?:tests?|__tests__|__mocks__|e2e|cypress|testutils?|testhelpers|test_utils|` +
		`[^/]+\.\w*tests|(?:android|integration|common|jvm)test))/`)
	fixtureFolder = lazy.Regexp(`(?i)(?:^|/)(?:test[_-]?data|fixtures|__fixtures__|__snapshots__|snapshots|goldens?)/`)
	goldenName    = lazy.Regexp(`(?i)\.(?:golden|snap|approved|expected|ambr)(?:\.|$)|^expected[._-]|[._-]expected\.`)
	vendorFolder  = lazy.Regexp(`(?i)(?:^|/)(?:vendor|node_modules|third_party)/`)
	ciFolder      = lazy.Regexp(`(?:^|/)\.(?:github|circleci)/`)
	documentName  = lazy.Regexp(`(?i)\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg)$|` +
		`^(?:licen[sc]e|changelog|changes|authors|notice|readme|codeowners|\.gitignore|\.editorconfig)(?:\.txt)?$`)
)

// testFolderOf is the outermost folder of tests that holds a file, or "".
func testFolderOf(file string) string { return strings.TrimSuffix(testFolder().FindString(file), "/") }

func isVendored(file string) bool { return vendorFolder().MatchString(file) }

func isGolden(file string) bool { return goldenName().MatchString(path.Base(file)) }

// RoleOf goes by a file's path alone.
func (r *Reader) RoleOf(file string) Role {
	name, isCode, amongTests := path.Base(file), r.IsCode(file), testFolderOf(file) != ""
	inFixtures := fixtureFolder().MatchString(file) && (!isCode || amongTests || strings.Contains("/"+file, "/testdata/"))
	switch {
	case file == config.FileName, ciFolder().MatchString(file):
		return Document
	case isVendored(file):
		return Source
	case inFixtures, !isCode && isGolden(file):
		return Fixture
	case r.matches(SettingName, name), r.matches(SettingPath, file):
		return Setting
	case isCode && (amongTests || r.matches(TestName, name) || r.matches(RunnerFile, file)):
		return Test
	case amongTests && testFolderOf(file) != "spec" && !strings.HasPrefix(strings.ToLower(name), "readme"):
		return Fixture
	case documentName().MatchString(name):
		return Document
	}
	return Source
}
