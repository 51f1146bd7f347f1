// Package cmake is what flow knows of C and C++ projects that CMake builds.
package cmake

import (
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes CMake.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "CMake",
		Checks:  checks(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: []string{"CMakeLists.txt"}, Gates: addGates, Hazard: hazard},
		Results: results.Ecosystem{Adjust: adjust, Ask: ask, Formats: formats, CannotRun: cannotRun},
		Footprint: eco.Footprint{
			Variables: "CC CXX CFLAGS CXXFLAGS", Toolchains: "cc", CacheMarkers: "CMakeCache.txt", NeedsBuild: "ctest",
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
