package python

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
)

// installed asks the interpreter on the PATH where its packages are, once for each interpreter:
// behind a version manager's shim, nothing else can tell.
func installed(p eco.Project, ask eco.Ask) []string {
	dir := filepath.Join(p.Root, p.Dir)
	entries, _ := os.ReadDir(dir)
	isProjects := func(e fs.DirEntry) bool { return isPython(e.Name()) || slices.Contains(pythonManifests, e.Name()) }
	if !slices.ContainsFunc(entries, isProjects) && !slices.ContainsFunc([]string{"python", "python3", "pytest"}, p.Names) {
		return nil
	}
	python := cmp.Or(detect.Which("python3"), detect.Which("python"))
	key := fmt.Sprint(dir, python, os.Getenv("PYENV_VERSION"), os.Getenv("HOME"), os.Getenv("PYTHONUSERBASE"))
	for _, file := range []string{python, filepath.Join(python, "../../version"), filepath.Join(dir, ".python-version"),
		filepath.Join(p.Root, ".python-version"), filepath.Join(p.Root, ".tool-versions")} {
		if info, err := os.Stat(file); err == nil {
			key += fmt.Sprint(file, info.ModTime().UnixNano())
		}
	}
	const script = `import site; print("\n".join(site.getsitepackages() + [site.getusersitepackages()]))`
	folders := ask("python-packages", key, dir, python, "-I", "-c", script)
	if bin := poetryBin(detect.Set{}.Checkout(p.Root), cmp.Or(p.Dir, ".")); bin != "" {
		folders = append(folders, bin)
	}
	return folders
}

// pathsIn also reads the files by which an editable install points at its source.
func pathsIn(name string, content []byte) []string {
	switch {
	case name == "direct_url.json":
		var origin struct {
			URL    string
			Folder struct{ Editable bool } `json:"dir_info"`
		}
		_ = json.Unmarshal(content, &origin)
		if source, err := url.Parse(origin.URL); err == nil && origin.Folder.Editable {
			return []string{source.Path}
		}
		return nil
	case path.Ext(name) == ".pth" || path.Ext(name) == ".egg-link":
		// A line may also be code to run. PyTorch gives its weights the same extension.
		return slices.DeleteFunc(strings.Split(strings.ReplaceAll(string(content), "\r", ""), "\n"), func(line string) bool {
			return !filepath.IsAbs(line) && !strings.HasPrefix(line, "../../")
		})
	}
	return eco.PathsInSettings(name, content)
}
