package related

import (
	"path"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

var embedding = lazy.Regexp(`//go:embed .*`)

// goImports goes by tokens, which a syntax error does not disturb.
func goImports(code *source.File) (found []string) {
	for i := 0; i < len(code.Tokens) && code.At(i) != "func" && code.At(i) != "var" && code.At(i) != "const" && code.At(i) != "type"; i++ {
		if isString(code, i) {
			found = append(found, unquoted(code.At(i)))
		}
	}
	return found
}

// findGoModules takes every module of the tree to be in use, as go.work or a replacement may have it.
func (x *index) findGoModules() map[string]string {
	folders := map[string]string{}
	for _, manifest := range x.manifests["go.mod"] {
		name, folder := modfile.ModulePath([]byte(x.Tree.Text(manifest))), path.Dir(manifest)
		if known, taken := folders[name]; !taken || len(folder) < len(known) {
			folders[name] = folder
		}
	}
	return folders
}

// goFolder gives "" for a package from elsewhere.
func (x *index) goFolder(imported string) string {
	for end := len(imported); end > 0; end = strings.LastIndexByte(imported[:end], '/') {
		if folder, ours := x.goModules()[imported[:end]]; ours {
			return path.Join(folder, imported[end:])
		}
	}
	return ""
}

func goProvides(_ *index, f *file) []string {
	if strings.HasSuffix(f.path, "_test.go") {
		return []string{"go test " + f.folder()}
	}
	return []string{"go " + f.folder()}
}

func goNeeds(x *index, f *file) []string {
	keys := []string{"go " + f.folder()}
	if strings.HasSuffix(f.path, "_test.go") {
		keys = append(keys, "go test "+f.folder())
	}
	for _, imported := range f.Imports {
		if folder := x.goFolder(imported); folder != "" {
			keys = append(keys, "go "+folder)
		} else if imported == "os/exec" && (f.Role == change.Test || strings.Contains(path.Base(f.folder()), "test")) {
			keys = append(keys, guess+anything)
		}
	}
	return keys
}
