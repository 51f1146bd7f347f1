package related

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/treepath"
)

// These languages use code that they do not import, so a test depends on all of its project.

func (x *index) findCrates() map[string]string {
	folders := map[string]string{}
	for _, file := range x.manifests["Cargo.toml"] {
		var manifest struct{ Package struct{ Name string } }
		if toml.Unmarshal([]byte(x.Tree.Text(file)), &manifest) == nil && manifest.Package.Name != "" {
			folders[manifest.Package.Name] = path.Dir(file)
		}
	}
	return folders
}

// findCrateNeeds takes any crate that a manifest names, under whatever table or alias.
func (x *index) findCrateNeeds(folder string) []string {
	keys := []string{"crate " + folder}
	named := strings.FieldsFunc(x.Tree.Text(path.Join(folder, "Cargo.toml")), func(r rune) bool { return r != '-' && endsIdentifier(r) })
	for _, name := range slices.Sorted(maps.Keys(x.crates())) {
		if slices.Contains(named, name) {
			keys = append(keys, "crate "+x.crates()[name])
		}
	}
	return slices.Clip(keys)
}

// crateOf also says whether a file is in one of the programs beside the crate's own.
func (x *index) crateOf(f *file) (folder string, beside bool) {
	folder = x.nearest([2]string{"Cargo.toml", f.folder()})
	top, _, _ := strings.Cut(strings.TrimPrefix(f.path, folder+"/"), "/")
	return folder, top == "tests" || top == "benches" || top == "examples"
}

func rustProvides(x *index, f *file) []string {
	folder, beside := x.crateOf(f)
	if beside {
		return []string{"crate tests " + folder}
	}
	return []string{"crate " + folder}
}

func rustNeeds(x *index, f *file) []string {
	folder, beside := x.crateOf(f)
	if beside {
		return append(x.crateNeeds(folder), "crate tests "+folder)
	}
	return x.crateNeeds(folder)
}

// jvmImports lists a file's own package too.
func jvmImports(code *source.File) (found []string) {
	for i, token := range code.Tokens {
		if token.Text == "import" || token.Text == "package" {
			if code.At(i+1) == "static" {
				i++
			}
			name, _ := dotted(code, i+1)
			found = append(found, strings.ReplaceAll(strings.TrimSuffix(name, "."), ".", "/"))
		}
	}
	return found
}

// jvmModule is the folder that holds src.
func jvmModule(f *file) string {
	folder, _, found := strings.Cut("/"+f.path, "/src/")
	if !found {
		folder = ""
	}
	return "jvm module " + folder
}

func jvmProvides(_ *index, f *file) []string {
	keys := []string{jvmModule(f)}
	for _, tail := range slices.Concat(tails(withoutExtension(f.path)), tails(f.folder())) {
		keys = append(keys, "jvm "+tail)
	}
	if f.folder() == "." || path.Base(f.folder()) == "java" {
		keys = append(keys, "jvm ")
	}
	return keys
}

func jvmNeeds(_ *index, f *file) []string {
	keys := []string{guess + jvmModule(f), "jvm " + f.folder()}
	if path.Base(f.folder()) == "java" {
		keys = append(keys, "jvm ")
	}
	for _, name := range f.Imports {
		keys = append(keys, "jvm "+name)
		// A member or a nested class is in its class's file, and a Kotlin function anywhere in its package.
		if outer := path.Dir(name); isUpper(path.Base(outer)[0]) {
			keys = append(keys, "jvm "+outer)
		} else {
			keys = append(keys, guess+"jvm "+outer)
		}
	}
	return keys
}

func includes(code *source.File) (found []string) {
	for i, token := range code.Tokens {
		if token.Text == "include" && code.At(i-1) == "#" {
			line, _, _ := strings.Cut(code.Text[token.End:], "\n")
			if names := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\"<> \t\r", r) }); len(names) > 0 {
				found = append(found, names[0])
			}
		}
	}
	return found
}

// nativeProvides lets cart.c stand for cart.h.
func nativeProvides(_ *index, f *file) []string {
	if f.Role == change.Test && len(f.Tests) > 0 {
		return nil
	}
	return []string{"include " + treepath.Stem(f.path), "linked"}
}

func nativeNeeds(_ *index, f *file) []string {
	keys := []string{guess + "linked"}
	for _, name := range f.Imports {
		keys = append(keys, "include "+treepath.Stem(name))
	}
	return keys
}

func sameLanguage(_ *index, f *file) []string { return []string{"language " + path.Ext(f.path)} }
