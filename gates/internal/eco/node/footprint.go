package node

import (
	"io"
	"os"
	"path/filepath"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/shell"
)

func footprint() eco.Footprint {
	return eco.Footprint{
		Variables: "NODE_OPTIONS NODE_ENV NODE_PATH", LocalSettings: ".pnp.cjs", Toolchains: "node", Installed: stampInstalled,
		Byproducts:   ".nyc_output *.tsbuildinfo .eslintcache **/node_modules/.{cache,vite,vite-temp}",
		Dependencies: ".yarn .pnpm-store bower_components", Modules: "node_modules", Caches: ".next .turbo", CacheEnv: cacheEnv,
		PathManifests: "package.json tsconfig*.json jsconfig.json pnpm-workspace.yaml",
		HoldPaths:     "**/.bin/*", CopyEnv: copyEnv,
		Downloads: "$npm_config_cache|$NPM_CONFIG_CACHE|~/.npm $YARN_CACHE_FOLDER|~/.yarn/berry $BUN_INSTALL/install/cache|~/.bun/install/cache " +
			"$PNPM_HOME/store|$XDG_DATA_HOME/pnpm/store|~/.local/share/pnpm/store",
	}
}

// copyEnv keeps pnpm from installing everything again because the project has moved.
func copyEnv(eco.Copy) ([]string, error) {
	return []string{"npm_config_verify_deps_before_run=false", "pnpm_config_verify_deps_before_run=false"}, nil
}

// stampInstalled leaves out the caches that running the packages creates.
func stampInstalled(sum io.Writer, folders []string, _ eco.Ask) {
	const markers shell.Words = ".package-lock.json .modules.yaml .yarn-state.yml .yarn-integrity .bin"
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(folder, "node_modules"))
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' || markers.Has(name) {
				eco.Stamp(sum, filepath.Join(folder, "node_modules", name))
				eco.Stamp(sum, filepath.Join(folder, "node_modules", name, "package.json"))
			}
		}
	}
}
