// Package golang is what flow knows of Go modules and their tools.
package golang

import "github.com/flow/flow/gates/internal/eco"

// Ecosystem describes Go.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name: "Go",
	}
}
