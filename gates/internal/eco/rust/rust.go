// Package rust is what flow knows of Rust and Cargo.
package rust

import "github.com/flow/flow/gates/internal/eco"

// Ecosystem describes Rust.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name: "Rust",
	}
}
