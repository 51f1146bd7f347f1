package node

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/setting"
)

func checks() change.Checks {
	const checkKeys = `scripts|jest|mocha|ava|tap|nyc|c8|xo|eslintConfig|eslintIgnore|prettier|tsd|standard`
	return change.Checks{
		Languages: languages(),
		Runners:   []string{"node", "jest", "vitest", "mocha"},
		Mixed:     map[string]setting.Splitter{"package.json": setting.ByKeys("package.json", checkKeys)},
		Readers: map[string][]string{"eslint": {"eslint", "xo", "next lint"}, "prettier": {"prettier", "eslint"}, "biome": {"biome"},
			"oxlint": {"oxlint"}, "jest": {"jest", "react-scripts"}, "vitest": {"vitest"}, "mocha": {"mocha"}, "playwright": {"playwright"}},
		Patterns: map[change.Pattern]string{
			change.TestName:   `(?:tests?|test[-_].*)\.[cm]?[jt]s|.*[.-](?:test|spec|test-d|tst|cy|e2e)\.[cm]?[jt]sx?`,
			change.RunnerFile: `(?:^|/)(?i:setuptests|(?:jest|vitest)[.-]setup)\.\w+$|__mocks__/`,
			change.Framework:  `['"](?:node:test|vitest|@jest/globals|mocha|ava|tape?|bun:test)['"]`,
			change.SettingName: `\.(?:npmrc|yarnrc.*|eslintrc.*|eslintignore|prettierrc.*|prettierignore|mocharc.*|nycrc.*|c8rc.*|oxlintrc\.json|` +
				`xo-config.*|taprc)|[tj]sconfig.*\.json|biome\.jsonc?|bunfig\.toml|mocha\.opts|eslint-suppressions\.json|` +
				`(?:eslint|jest|vitest|vite|ava|playwright|xo|prettier)\.(?:config|workspace)\..*`,
			change.Shipped: `(?:main|module|bin|exports|files)(?:\..*)?`,
			change.Suppression: `//\s*(?:@ts-(?:ignore|nocheck|expect-error)|(?:eslint|oxlint)-disable|biome-ignore).*|` +
				`/\*\s*(?:(?:eslint|oxlint)-disable|eslint\s|@ts-(?:nocheck|ignore)).*?\*/`,
			change.Blanket:   `(?://|/\*)\s*@ts-nocheck|/\*\s*(?:eslint|oxlint)-disable(?:\s|\*)|/\*\s*eslint\s.*(?:off|\b0\b)|//\s*biome-ignore-all`,
			change.Directive: `<reference|webpack[A-Z]|__PURE__`,
			change.TestAware: `NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|NODE_ENV\W+test\b|\bassert\.\w+\s*=[^=]|` +
				`^(?:if .*)?process\.exit\(0\)|process\.exitCode\s*=\s*0`,
		},
	}
}
