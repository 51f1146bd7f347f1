package related

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/source"
)

// isImported reports whether a token stands where JavaScript names a module.
func isImported(code *source.File, i int) bool {
	switch code.At(i - 1) {
	case "from", "import":
		return isString(code, i)
	case "(":
		return slices.Contains([]string{"require", "import", "mock", "doMock", "importActual", "requireActual", "proxyquire"}, code.At(i-2))
	}
	return false
}

func nodeImports(code *source.File) (found []string) {
	for i, token := range code.Tokens {
		spec := unquoted(token.Text)
		isLiteral := token.Kind == source.String && !strings.Contains(spec, "${") && code.At(i+1) != "+"
		switch imported := isImported(code, i); {
		case imported && isLiteral:
			found = append(found, spec)
		case imported && (code.At(i-2) == "require" || code.At(i-2) == "import"), spec == "glob" && code.At(i-2) == "meta":
			found = append(found, computed)
		case isLiteral && len(spec) < 200 && (strings.HasPrefix(spec, "./") || strings.HasPrefix(spec, "../")):
			found = append(found, guess+spec)
		}
	}
	return found
}

// computesTitles finds a test whose name in a report cannot be told from the source.
func computesTitles(code *source.File) bool {
	for i, token := range code.Tokens {
		if token.Text != "it" && token.Text != "test" || code.At(i-1) == "." || code.At(i+1) != "(" && code.At(i+1) != "." {
			continue
		}
		d := source.TitledCall(code, i)
		isCall := code.At(i+1) == "(" || code.At(i+2) == "each" || code.At(i+2) == "for"
		if d.Name == "" && isCall || d.Name != "" && (d.Body[0].Text == "+" || strings.ContainsAny(d.Name[:min(len(d.Name), 4)], "%$")) {
			return true
		}
	}
	return false
}

// isSetup finds a file that a runner loads before any test, with no import.
func isSetup(file string) bool {
	name := strings.ToLower(path.Base(file))
	return strings.Contains(name, "setup") || strings.Contains(name, ".config.") || strings.Contains(file, "__mocks__/")
}

// readJSON allows comments, and leaves out what it cannot read.
func (x *index) readJSON(file string, into any) {
	if plain, err := hujson.Standardize([]byte(x.Tree.Text(file))); err == nil {
		_ = json.Unmarshal(plain, into)
	}
}

func (x *index) findNodePackages() map[string]string {
	folders := map[string]string{}
	for _, file := range x.manifests["package.json"] {
		var manifest struct{ Name string }
		if x.readJSON(file, &manifest); folders[manifest.Name] == "" || len(path.Dir(file)) < len(folders[manifest.Name]) {
			folders[manifest.Name] = path.Dir(file)
		}
	}
	return folders
}

// An alias is an entry of `paths` in a tsconfig.json, with its target from the repository's root.
type alias struct{ pattern, target string }

func (x *index) findAliases(folder string) (aliases []alias) {
	const deepest = 5
	for file, depth := path.Join(folder, "tsconfig.json"), 0; x.exists[file] && depth < deepest; depth++ {
		var settings struct {
			Extends         string
			CompilerOptions struct {
				BaseURL string
				Paths   map[string][]string
			}
		}
		x.readJSON(file, &settings)
		for _, pattern := range slices.Sorted(maps.Keys(settings.CompilerOptions.Paths)) {
			for _, target := range settings.CompilerOptions.Paths[pattern] {
				aliases = append(aliases, alias{pattern, path.Join(path.Dir(file), settings.CompilerOptions.BaseURL, target)})
			}
		}
		file = path.Join(path.Dir(file), strings.TrimSuffix(settings.Extends, ".json")+".json")
	}
	return aliases
}

// moduleOf is the same for a.ts, a.js, a and a/index.js.
func moduleOf(file string) string {
	if path.Ext(file) != "" && strings.Contains(javascript.extensions+" ", path.Ext(file)+" ") {
		file = strings.TrimSuffix(withoutExtension(file), ".d")
	}
	if path.Base(file) == "index" {
		return path.Dir(file)
	}
	return file
}

func (x *index) packageOf(folder string) string {
	return "package " + cmp.Or(x.nearest([2]string{"package.json", folder}), ".")
}

func nodeProvides(x *index, f *file) []string {
	keys := []string{"module at " + moduleOf(f.path)}
	for _, tail := range tails(moduleOf(f.path)) {
		keys = append(keys, "module "+tail)
	}
	if f.Role == change.Source {
		keys = append(keys, x.packageOf(f.folder()))
	}
	if len(f.Tests) == 0 && isSetup(f.path) {
		keys = append(keys, "setup")
	}
	return keys
}

func nodeNeeds(x *index, f *file) (keys []string) {
	if f.Role == change.Test {
		keys = append(keys, guess+"setup")
	}
	for _, spec := range f.Imports {
		switch spec, guessed := strings.CutPrefix(spec, guess); {
		case guessed:
			keys = append(keys, guess+"module at "+moduleOf(path.Join(f.folder(), spec)))
		case spec == computed, f.Role == change.Test && (strings.HasSuffix(spec, "child_process") || strings.Contains(spec, "exec")):
			keys = append(keys, guess+anything)
		case strings.HasPrefix(spec, "."):
			spec, _, _ = strings.Cut(spec, "?")
			keys = append(keys, x.moduleKeys(path.Join(f.folder(), spec))...)
		case !strings.HasPrefix(spec, "node:"):
			keys = append(keys, x.bareKeys(f, spec)...)
		}
	}
	return keys
}

// moduleKeys takes a path that names no file, such as a package's folder or what it builds, for all of that package.
func (x *index) moduleKeys(target string) []string {
	module := moduleOf(target)
	keys := []string{"module at " + module}
	if x.exists[target] {
		return keys
	}
	for extension := range strings.FieldsSeq(javascript.extensions + " .d.ts .json") {
		if x.exists[module+extension] || x.exists[path.Join(module, "index"+extension)] {
			return keys
		}
	}
	return append(keys, x.packageOf(target))
}

func (x *index) bareKeys(f *file, spec string) (keys []string) {
	for _, alias := range x.aliases(x.nearest([2]string{"tsconfig.json", f.folder()})) {
		prefix, isPattern := strings.CutSuffix(alias.pattern, "*")
		if rest, fits := strings.CutPrefix(spec, prefix); fits && (isPattern || rest == "") {
			keys = append(keys, "module at "+moduleOf(strings.Replace(alias.target, "*", rest, 1)))
		}
	}
	for end := len(spec); end > 0; end = strings.LastIndexByte(spec[:end], '/') {
		if folder, ours := x.nodePackages()[spec[:end]]; ours {
			return append(keys, x.packageOf(folder))
		}
	}
	// Bundlers have aliases of their own, most often for a folder: @/cart, ~/cart, #cart, src/cart.
	keys = append(keys, guess+"module "+moduleOf(strings.TrimLeft(spec, "@~#$/")))
	if _, rest, nested := strings.Cut(spec, "/"); nested {
		keys = append(keys, guess+"module "+moduleOf(rest))
	}
	return keys
}
