package python

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/lists"
)

// poetryBin is the folder of programs of the environment that Poetry keeps for a project outside it,
// or "". Poetry is not asked, since `poetry run` makes a new environment for each copy of the project.
func poetryBin(r *detect.Repo, dir string) string {
	lock := r.Nearest(dir, "poetry.lock")
	if lock == "" || r.Root == "" || venvBin(r, dir) != "" {
		return ""
	}
	project, err := filepath.EvalSymlinks(filepath.Join(r.Root, filepath.Dir(lock)))
	if err != nil {
		return ""
	}
	cache, _ := os.UserCacheDir()
	cache = cmp.Or(os.Getenv("POETRY_CACHE_DIR"), filepath.Join(cache, "pypoetry"))
	folder := cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(cache, "virtualenvs"))
	// An environment's name holds a hash of the project's path.
	sum := sha256.Sum256([]byte(project))
	mark := "-" + base64.URLEncoding.EncodeToString(sum[:])[:8] + "-py"
	environments, _ := os.ReadDir(folder)
	found := lists.Filter(environments, func(environment os.DirEntry) bool { return strings.Contains(environment.Name(), mark) })
	if len(found) != 1 {
		return ""
	}
	return filepath.Join(folder, found[0].Name(), "bin")
}

// usePoetry puts the environment on the gates' PATH, where it does no harm on a machine that lacks it.
func usePoetry(gates []detect.Candidate, bin string) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(bin, home+"/") {
		bin = "${HOME}" + strings.TrimPrefix(bin, home)
	}
	for i := range gates {
		if gates[i].Env == nil {
			gates[i].Env = map[string]string{}
		}
		gates[i].Env["PATH"] = bin + ":${PATH}"
	}
}
