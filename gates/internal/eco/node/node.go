// Package node is what flow knows of JavaScript, TypeScript and their tools.
package node

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes Node.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "Node",
		Checks:  checks(),
		Dialect: dialect(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: []string{"package.json"}, Gates: addGates, Follow: follow, Hazard: hazard},
		Results: results.Ecosystem{
			Adjust: adjust, Ask: ask, Narrow: narrow, Measure: measure, Formats: formats, Findings: findings, Label: label,
			CannotRun: cannotRun, Absent: absent,
		},
		Footprint: footprint(),
	}
}

const (
	managers     shell.Words = "npm pnpm yarn bun"
	interpreters shell.Words = "node tsx ts-node zx jiti"
)

var tools = shell.Tools{
	{Programs: "cross-env corepack dotenv", Valued: "-e -v -c", Does: shell.Wraps},
	{Programs: "c8 nyc", Valued: "-r --reporter --require --include --exclude", Does: shell.Wraps},
	{Programs: "npx pnpx bunx", Valued: "-p --package", Does: shell.Wraps},
	{Programs: managers, Verbs: "exec x", Valued: "-p --package", Does: shell.Wraps},
	{Programs: managers + " turbo nx", Does: shell.RunsScripts, Called: "npm pnpm yarn"},
	{Programs: "jest vitest mocha ava", Does: shell.Test | shell.Spoken},
	{Programs: "_mocha tap tape uvu jasmine karma borp", Does: shell.Test},
	{Programs: "node tsx", With: "--test", Does: shell.Test, Called: "node_--test"},
	{Programs: "bun deno", Verbs: "test", Does: shell.Test | shell.Spoken},
	{Programs: "react-scripts craco ng playwright", Verbs: "test", Does: shell.Test, Called: "playwright"},
	{Programs: "cypress", Verbs: "run", Does: shell.Test, Called: "cypress"},
	{Programs: "tsc vue-tsc", Does: shell.Types | shell.Spoken, Covers: "tsc"},
	{Programs: "tsc vue-tsc", With: "--noEmit", Without: "-b --build", Does: shell.ReadOnly},
	{Programs: "tsgo svelte-check tsd", Does: shell.Types},
	{Programs: "astro", Verbs: "check", Does: shell.Types},
	{Programs: "eslint oxlint biome", Does: shell.Lint | shell.ReadOnly | shell.Spoken},
	{Programs: "stylelint", Does: shell.Lint | shell.Spoken},
	{Programs: "xo standard tslint", Does: shell.Lint},
	{Programs: "next ng", Verbs: "lint", Does: shell.Lint},
	{Programs: "prettier oxfmt", Does: shell.Format | shell.ReadOnly, Called: "prettier"},
	{Programs: "webpack", Does: shell.Build | shell.Spoken},
	{Programs: "nodemon chokidar onchange tsc-watch", Does: shell.Watches},
	{Programs: "tsc vue-tsc mocha vitest ava rollup webpack", With: "-w", Does: shell.Watches},
	{Programs: "vitest cypress", Verbs: "watch dev open", Does: shell.Watches},
	{Programs: "vitest playwright", With: "--ui", Does: shell.Watches},
	{Programs: "vite next nuxt astro webpack", With: "dev serve start preview", Does: shell.Watches},
	{Programs: "ng", Verbs: "test", Without: "--watch=false --no-watch", Does: shell.Watches},
	{With: "--inspect-brk", Does: shell.Watches},
	{Programs: managers + " playwright", Verbs: shell.InstallVerbs, Does: shell.Installs},
	{Programs: managers, Verbs: "publish", Does: shell.ReachesOut},
	{Programs: "prettier", With: "-w -lw", Does: shell.Rewrites},
	{Programs: "jest vitest ava", With: "-u --update", Does: shell.Rewrites},
	{Programs: "oxfmt lint-staged", Without: shell.CheckFlags, Does: shell.Rewrites},
	{Programs: "deno", Verbs: "fmt", Without: shell.CheckFlags, Does: shell.Rewrites},
}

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
			change.Failure:   `(?:return )?(?:Promise \. reject|notImplemented|unimplemented)`,
			change.TestAware: `NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|NODE_ENV\W+test\b|\bassert\.\w+\s*=[^=]|` +
				`^(?:if .*)?process\.exit\(0\)|process\.exitCode\s*=\s*0`,
		},
	}
}
