package node

import "github.com/flow/flow/gates/internal/eco"

// cacheEnv moves the caches that a variable has taken out of the tree. The rest lie in the copy or, like Jest's, go by its path.
func cacheEnv(p *eco.Place) (env []string, err error) {
	for _, name := range []string{"NODE_COMPILE_CACHE", "TURBO_CACHE_DIR", "NX_CACHE_DIRECTORY"} {
		if p.IsCopy() && p.Getenv(name) != "" {
			env = append(env, p.Redirect(name)...)
		}
	}
	return env, nil
}
