package golang

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/source"
)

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
			change.Failure:     `panic|return (?:\S+ ){0,3}(?:errors \. New|fmt \. Errorf)`,
		},
	}
}
