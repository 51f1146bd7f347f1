// Package jvm is what flow knows of Maven and Gradle projects.
package jvm

import "github.com/flow/flow/gates/internal/eco"

// Ecosystem describes JVM.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name: "JVM",
	}
}
