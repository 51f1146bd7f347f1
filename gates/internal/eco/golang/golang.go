// Package golang is what flow knows of Go modules and their tools.
package golang

import (
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes Go.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "Go",
		Checks:  checks(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: []string{"go.mod"}, Gates: addGates, IsMember: isGoWorkMember, Follow: follow, Hazard: hazard},
		Results: results.Ecosystem{Adjust: adjust, Ask: ask, Formats: formats, Findings: findings, CannotRun: cannotRun},
		Footprint: eco.Footprint{
			Variables:    "GOFLAGS GOOS GOARCH GOEXPERIMENT GOTOOLCHAIN GOWORK CGO_ENABLED",
			HomeSettings: ".config/go/env", LocalSettings: "go.work", Toolchains: "go",
			Byproducts: "coverage.out", PathManifests: "go.mod go.work", SelfBuilding: "go",
		},
	}
}

const formatters shell.Words = "gofmt gofumpt goimports"

var tools = shell.Tools{
	{Programs: "go", Verbs: "test", Valued: "-C", Does: shell.Test | shell.Compiles | shell.Spoken},
	{Programs: "gotestsum", Does: shell.Test | shell.Spoken, Covers: "go_test"},
	{Programs: "ginkgo", Does: shell.Test},
	{Programs: "go", Verbs: "build", Does: shell.Build | shell.Compiles | shell.Spoken},
	{Programs: "go", Verbs: "vet", Does: shell.Lint | shell.Compiles | shell.ReadOnly, Called: "vet"},
	{Programs: "golangci-lint", Does: shell.Lint | shell.Spoken, Covers: "vet staticcheck"},
	{Programs: "staticcheck", Does: shell.Lint | shell.Spoken},
	{Programs: "revive", Does: shell.Lint},
	{Programs: formatters, Does: shell.Format | shell.Spoken, Covers: "gofmt go_fmt"},
	{Programs: formatters + " golines", With: "-w -lw", Does: shell.Rewrites},
	{Programs: "go", Verbs: "fmt", Does: shell.Format | shell.Spoken | shell.Rewrites},
	{Programs: "go", Verbs: "fix generate", Does: shell.Rewrites},
	{Programs: "go", Verbs: "test", With: "-update", Does: shell.Rewrites},
	{Programs: "go", Verbs: "mod", With: "tidy vendor", Without: shell.CheckFlags, Does: shell.Rewrites},
	{Programs: "golangci-lint", Verbs: "fmt", Without: shell.CheckFlags, Does: shell.Rewrites},
	{Programs: "go", Verbs: "get install", Does: shell.Installs},
	{Programs: "air reflex goconvey", Does: shell.Watches},
}
