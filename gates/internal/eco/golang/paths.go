package golang

import (
	"golang.org/x/mod/modfile"

	"github.com/flow/flow/gates/internal/eco"
)

// pathsIn lists the folders that a go.mod or a go.work takes modules from.
func pathsIn(name string, content []byte) (paths []string) {
	var replaced []*modfile.Replace
	if name == "go.work" {
		if work, err := modfile.ParseWork(name, content, nil); err == nil {
			replaced = work.Replace
			for _, use := range work.Use {
				paths = append(paths, use.Path)
			}
		}
	} else if module, err := modfile.Parse(name, content, nil); err == nil {
		replaced = module.Replace
	} else {
		// A newer Go may have directives that this parser refuses.
		return eco.PathsInSettings(name, content)
	}
	for _, replace := range replaced {
		if replace.New.Version == "" {
			paths = append(paths, replace.New.Path)
		}
	}
	return paths
}
