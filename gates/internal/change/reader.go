// Package change studies what differs between the base and the judged tree: which files are checks,
// what became of each test, and what the diff alone shows. It also gives the recipes for the mixed
// trees that comparisons run on.
package change

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

// Checks is what one ecosystem knows of its tests and their settings.
type Checks struct {
	Languages []*source.Language
	// Runners start the names of the runners that list these languages' tests by their names in the source.
	Runners []string
	// Mixed splits the build files that hold both product and checks, by their names. Examples finds doctests, by extension.
	Mixed    map[string]setting.Splitter
	Examples map[string]setting.Pieces
	// Readers maps a word in the name of a setting to the commands that read it.
	Readers  map[string][]string
	Patterns map[Pattern]string
}

// A Pattern is a question that each ecosystem answers with a regular expression. Its value is what goes around the answers.
type Pattern string

// The patterns.
const (
	TestName    Pattern = `(?i)^(?P<test>%s)$`          // the name of a test file
	RunnerFile  Pattern = `(?P<runner>%s)`              // the path of a file that only a test runner loads
	Framework   Pattern = `(?P<framework>%s)`           // text that shows that a file's test-like functions are tests
	SettingName Pattern = `^(?P<setting>%s)$`           // the name of a tool's settings
	SettingPath Pattern = `(?P<path>%s)`                // their path, where the name is not enough
	Shipped     Pattern = `^(?P<shipped>%s)$`           // the dotted key of a build file that lists what a package ships
	Suppression Pattern = `(?i)(?P<suppression>%s)`     // a comment or an attribute that silences a tool
	Blanket     Pattern = `(?i)^(?P<blanket>%s)`        // a suppression for a whole file
	Directive   Pattern = `(?P<directive>%s)`           // a comment that a tool acts on
	TestAware   Pattern = `(?P<aware>%s)`               // code that asks whether it is under test
	Failure     Pattern = `^(?P<failure>%s)(?: |$)`     // the start of a statement that fails, as tokens joined by spaces, without round brackets
	Placeholder Pattern = `^(?P<placeholder>%s)(?: |$)` // a Failure that means "to do"
	Refusal     Pattern = `^(?P<refusal>%s)$`           // a whole Failure that gives no reason
)

// general holds what belongs to no ecosystem.
func general() Checks {
	return Checks{Languages: source.Others(), Patterns: map[Pattern]string{
		TestName:    `.*_test\.\w+|.*_spec\.rb|(?:tests?|test[-_].*)\.(?:sh|rb)|.*\.(?:bats|t)`,
		RunnerFile:  `(?:^|/)(?:spec|test|rails)_helper\.(?:rb|exs)$`,
		Framework:   `Xunit|NUnit|TestTools|PHPUnit|Minitest|minitest|RSpec|Test::Unit|XCTest|ExUnit`,
		SettingName: `\.rspec|\.rubocop.*\.yml|(?:phpunit|phpcs|psalm)\.xml.*|phpstan.*\.neon.*|.*\.runsettings|\.shellcheckrc`,
		Directive:   `^#!|(?:\*|//)\s*@\w|@(?:type|param|jsx)|frozen_string_literal|# shellcheck`,
		TestAware:   `"[^"]*(?:testdata/|\.golden")`,
		Failure:     `throw`,
	}}
}

// A Reader knows the checks of a set of ecosystems.
type Reader struct {
	tools    shell.Tools
	all      Checks
	runners  map[*source.Language][]string
	patterns map[Pattern]func() *regexp.Regexp
}

// NewReader merges what the ecosystems know. It compiles no pattern until that is used.
func NewReader(tools shell.Tools, ecosystems []Checks) *Reader {
	r := &Reader{tools: tools, runners: map[*source.Language][]string{}, patterns: map[Pattern]func() *regexp.Regexp{},
		all: Checks{Mixed: map[string]setting.Splitter{}, Examples: map[string]setting.Pieces{}, Readers: map[string][]string{}}}
	answers := map[Pattern][]string{}
	for _, checks := range append(slices.Clip(ecosystems), general()) {
		r.all.Languages = append(r.all.Languages, checks.Languages...)
		for _, language := range checks.Languages {
			r.runners[language] = checks.Runners
		}
		maps.Copy(r.all.Mixed, checks.Mixed)
		maps.Copy(r.all.Examples, checks.Examples)
		maps.Copy(r.all.Readers, checks.Readers)
		for pattern, answer := range checks.Patterns {
			answers[pattern] = append(answers[pattern], answer)
			r.patterns[pattern] = lazy.Regexp(fmt.Sprintf(string(pattern), strings.Join(answers[pattern], "|")))
		}
	}
	return r
}

func (r *Reader) find(pattern Pattern, text string) string {
	if compiled := r.patterns[pattern]; compiled != nil {
		return compiled().FindString(text)
	}
	return ""
}

func (r *Reader) matches(pattern Pattern, text string) bool { return r.find(pattern, text) != "" }

func (r *Reader) languageOf(file string) *source.Language { return source.Of(r.all.Languages, file) }

// LanguageOf gives source.Unknown for a file that is no code.
func (r *Reader) LanguageOf(file string) *source.Language { return r.languageOf(file) }

// IsCode reports whether a file is in a language that flow reads.
func (r *Reader) IsCode(file string) bool { return r.languageOf(file) != source.Unknown }

// ListsTestsOf reports whether a runner lists a file's tests by their names in the source.
func (r *Reader) ListsTestsOf(runner, file string) bool {
	return slices.ContainsFunc(r.runners[r.languageOf(file)], func(name string) bool { return strings.HasPrefix(runner, name) })
}

// IsOneFile reports whether a runner's suite is one test file. Where tests can be inline, a suite gathers many.
func (r *Reader) IsOneFile(suite string) bool {
	return r.RoleOf(suite) == Test && r.languageOf(suite).InlineTests == nil
}
