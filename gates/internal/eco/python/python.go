// Package python is what flow knows of Python and its tools.
package python

import "github.com/flow/flow/gates/internal/eco"

// Ecosystem describes Python.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name: "Python",
	}
}
