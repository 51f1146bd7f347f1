package rust

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lists"
)

// mayApply spares a build where every pick is of another language or tree.
func mayApply(r results.Request, pick facts.Pick) bool {
	if pick.Suite != "" {
		return strings.HasSuffix(pick.Suite, ".rs") || strings.HasSuffix(pick.Suite, docTests)
	}
	return pick.File == "" && pick.Name != "" || path.Ext(pick.File) == ".rs" && exists(r, pick.File)
}

func exists(r results.Request, file string) bool {
	_, err := os.Stat(filepath.Join(r.Root, file))
	return err == nil
}

func pickTests(r results.Request, tests []facts.Test) []facts.Test {
	named, inFile := map[facts.Pick]bool{}, map[string][]facts.Test{}
	for _, pick := range r.Tests {
		if pick.Suite+pick.Name != "" {
			name, _, _ := strings.Cut(pick.Name, " #")
			named[facts.Pick{Suite: pick.Suite, Name: name}] = true
			continue
		}
		if _, known := inFile[pick.File]; !known && mayApply(r, pick) {
			inFile[pick.File] = testsIn(r, pick.File, tests)
		}
		for _, test := range inFile[pick.File] {
			// A function with cases becomes a module.
			if pick.Definition == "" || slices.Contains(strings.Split(test.Name, "::"), pick.Definition) {
				named[facts.PickOf(test)] = true
			}
		}
	}
	return lists.Filter(tests, func(test facts.Test) bool {
		return named[facts.PickOf(test)] || named[facts.Pick{Suite: test.Suite}] || named[facts.Pick{Name: test.Name}]
	})
}

// testsIn finds a file's tests by its module's name and by its functions, since a test's name does not say where it is.
func testsIn(r results.Request, file string, tests []facts.Test) []facts.Test {
	content, _ := os.ReadFile(filepath.Join(r.Root, file))
	text, module := string(content), strings.TrimSuffix(path.Base(strings.TrimSuffix(file, "/mod.rs")), ".rs")
	folder, crates := packageOf(r, file)
	return lists.Filter(tests, func(test facts.Test) bool {
		crate, root, _ := strings.Cut(test.Suite, " ")
		if strings.HasSuffix(test.Suite, docTests) {
			source, _, _ := strings.Cut(test.Name, " - ")
			return strings.HasSuffix("/"+file, "/"+source)
		}
		// Every package has these two.
		isUsual := root == "src/lib.rs" || root == "src/main.rs"
		if !exists(r, path.Join(folder, root)) || isUsual && !slices.Contains(crates, crate) {
			return false
		}
		steps := strings.Split(test.Name, "::")
		if path.Join(folder, root) == file {
			return len(steps) == 1 || !strings.Contains(text, "mod "+steps[0]+";")
		}
		return slices.Contains(steps[:len(steps)-1], module) || strings.Contains(text, "fn "+steps[len(steps)-1]+"(")
	})
}

// packageOf gives the folder of a file's package, and the names that its library and programs may have.
func packageOf(r results.Request, file string) (folder string, crates []string) {
	type named struct{ Name string }
	var manifest struct {
		Package, Lib named
		Bin          []named
	}
	for _, folder = range detect.Upwards(path.Dir(file)) {
		if text, err := os.ReadFile(filepath.Join(r.Root, folder, "Cargo.toml")); err == nil {
			_ = toml.Unmarshal(text, &manifest) // Cargo has just read it.
			break
		}
	}
	targets := append(manifest.Bin, manifest.Package, manifest.Lib)
	return folder, lists.Map(targets, func(target named) string { return strings.ReplaceAll(target.Name, "-", "_") })
}
