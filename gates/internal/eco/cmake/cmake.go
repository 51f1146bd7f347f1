// Package cmake is what flow knows of C and C++ projects that CMake builds.
package cmake

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes CMake.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "CMake",
		Checks:  checks(),
		Dialect: dialect(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: []string{"CMakeLists.txt"}, Gates: addGates, Hazard: hazard},
		Results: results.Ecosystem{Adjust: adjust, Ask: ask, Narrow: narrow, Formats: formats, CannotRun: cannotRun},
		Footprint: eco.Footprint{
			SearchPaths:  "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH",
			CacheMarkers: "CMakeCache.txt", NeedsBuild: "ctest",
			PathManifests: "CMakeLists.txt", CacheEnv: cacheEnv,
		},
	}
}

const compilers shell.Words = "cc gcc g++ c++ clang clang++"

var tools = shell.Tools{
	{Programs: "ctest", Does: shell.Test | shell.Compiles | shell.Spoken},
	{Programs: "cmake", Does: shell.Compiles},
	{Programs: compilers, Does: shell.Build},
	{Programs: "clang-format", Does: shell.Format | shell.Spoken},
	{Programs: "clang-format", With: "-i", Does: shell.Rewrites},
}

func checks() change.Checks {
	const testCommand = `(?i)\b(?:add_test|set_tests_properties|set_property\s*\(\s*TEST\b)(?:[^()]*\()?[^()]*\)`
	// The preprocessor reads by lines and may quote its input, and a raw string picks its own delimiter.
	layout := source.Layout{Verbatim: source.Matching(`#(?:\\\r?\n|.)*|(?:u8|[LuU])?R"(?s:.*)`)}
	language := source.Curly(string(sourceExtensions), layout)
	language.Statements = statements
	return change.Checks{
		Languages: []*source.Language{language},
		Mixed:     map[string]setting.Splitter{"CMakeLists.txt": setting.Matching(testCommand, `(?i)\b(?:DISABLED|WILL_FAIL|SKIP_\w+)\b`)},
		Patterns: map[change.Pattern]string{
			change.TestName:    `(?:test[-_].*|.*_unittest)\.(?:c|cc|cpp)`,
			change.Framework:   `gtest\.h|catch2?[/.]|doctest\.h`,
			change.Suppression: `//\s*NOLINT.*`,
			change.Failure:     `(?:std :: )?(?:abort|terminate)|assert (?:0|false|!)`,
			change.Refusal:     `(?:std :: )?(?:abort|terminate)|assert (?:0|false)|throw std :: logic_error(?: "")?`,
			change.Directive:   `//.*\\\s*$`,
		},
	}
}
