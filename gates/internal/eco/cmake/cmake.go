// Package cmake is what flow knows of C and C++ projects that CMake builds.
package cmake

import "github.com/flow/flow/gates/internal/eco"

// Ecosystem describes CMake.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name: "CMake",
	}
}
