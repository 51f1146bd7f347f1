// Package golang is what flow knows of Go modules and their tools.
package golang

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes Go.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "Go",
		Checks:  checks(),
		Dialect: dialect(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: []string{"go.mod"}, Gates: addGates, IsMember: isGoWorkMember, Follow: follow, Hazard: hazard},
		Results: results.Ecosystem{Adjust: adjust, Ask: ask, Narrow: narrow, Measure: measure, Formats: formats, Findings: findings, CannotRun: cannotRun},
		Footprint: eco.Footprint{
			HomeSettings: ".config/go/env Library/*/go/env", Inherited: "go.work .golangci.yml .golangci.yaml", SearchPaths: "GOWORK GOENV",
			Byproducts: "coverage.out", PathManifests: "go.mod go.work", PathsIn: pathsIn, SelfBuilding: "go", CacheEnv: cacheEnv,
			Downloads: "$GOMODCACHE|$GOPATH/pkg|~/go/pkg", CopyEnv: copyEnv,
		},
	}
}

// copyEnv keeps `go install` in a copy from replacing the user's programs, where nothing else would.
func copyEnv(c eco.Copy) ([]string, error) {
	if c.Temp == "" {
		return nil, nil
	}
	return []string{"GOBIN=" + c.Temp, "GOTMPDIR=" + c.Temp}, nil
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

func checks() change.Checks {
	return change.Checks{
		Languages: []*source.Language{language()},
		Runners:   []string{"go"},
		Readers:   map[string][]string{"golangci": {"golangci"}, "staticcheck": {"staticcheck"}},
		Patterns: map[change.Pattern]string{
			change.RunnerFile:  `_test\.go$`,
			change.SettingName: `\.golangci\..*|staticcheck\.conf`,
			change.Suppression: `//\s*(?:nolint\b|lint:(?:file-)?ignore).*`,
			change.Blanket:     `//\s*lint:file-ignore`,
			change.Directive:   `//go:|// ?\+build|//export |//line `,
			change.TestAware:   `testing\.Testing\(\)|Lookup\("test\.|HasSuffix\(os\.Args\[0\], "\.test|runtime\.Caller\(`,
			change.Failure:     `panic|log \. (?:Fatal|Panic)f?|return (?:\S+ ){0,6}(?:errors \. New|\w+ \. Errorf?|[eE]rr(?:NotImpl|Unimpl)\w*)`,
			change.Refusal:     `return (?:\S+ ){0,6}[eE]rr(?:NotImpl|Unimpl)\w*`,
		},
	}
}
