package node

import (
	"github.com/flow/flow/gates/internal/eco"
)

func footprint() eco.Footprint {
	return eco.Footprint{
		HomeSettings: ".npmrc .yarnrc* .volta/tools/user/platform.json", SearchPaths: "NODE_PATH",
		Inherited:    "node_modules package.json tsconfig.json .node-version .nvmrc eslint.config.js .eslintrc.json .prettierrc",
		Outputs:      "*.tsbuildinfo test-results playwright-report",
		Byproducts:   ".nyc_output *.tsbuildinfo .eslintcache **/node_modules/.{cache,vite,vite-temp}",
		Dependencies: ".yarn .pnpm-store bower_components", Modules: "node_modules", Caches: ".next .turbo", CacheEnv: cacheEnv,
		PathManifests: "package.json tsconfig*.json jsconfig.json pnpm-workspace.yaml",
		HoldPaths:     "**/.bin/*", CopyEnv: copyEnv, IsolatesFiles: "jest vitest " + nodeRunner,
		Downloads: "$npm_config_cache|$NPM_CONFIG_CACHE|~/.npm $YARN_CACHE_FOLDER|~/.yarn/berry $BUN_INSTALL/install/cache|~/.bun/install/cache " +
			"$PNPM_HOME/store|$XDG_DATA_HOME/pnpm/store|~/.local/share/pnpm/store",
	}
}

// copyEnv keeps pnpm from installing everything again because the project has moved.
func copyEnv(eco.Copy) ([]string, error) {
	return []string{"npm_config_verify_deps_before_run=false", "pnpm_config_verify_deps_before_run=false"}, nil
}
