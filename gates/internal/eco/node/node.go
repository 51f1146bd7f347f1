// Package node is what flow knows of JavaScript, TypeScript and their tools.
package node

import "github.com/flow/flow/gates/internal/eco"

// Ecosystem describes Node.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name: "Node",
	}
}
