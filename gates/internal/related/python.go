package related

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/source"
)

func pythonImports(code *source.File) (found []string) {
	for i := 0; i < len(code.Tokens); i++ {
		switch text := code.At(i); text {
		case "from", "import":
			from := ""
			if text == "from" {
				module, next := dotted(code, i+1)
				if code.At(next) != "import" {
					continue
				}
				found, from, i = append(found, module), strings.TrimSuffix(module, ".")+".", next
			}
			if code.At(i+1) == "(" {
				i++
			}
			for more := true; more; more = code.At(i) == "," {
				if code.At(i+1) == `\` {
					i++
				}
				name, next := dotted(code, i+1)
				if name != "" {
					found = append(found, from+name)
				}
				if i = next; code.At(i) == "as" {
					i += 2
				}
			}
			i--
		case "import_module", "__import__", "iter_modules", "walk_packages", "spec_from_file_location", "entry_points", "run_module":
			if code.At(i+1) == "(" && (!isString(code, i+2) || code.At(i+3) != ")") {
				found = append(found, computed)
			} else if code.At(i+1) == "(" {
				found = append(found, unquoted(code.At(i+2)))
			}
		default:
			// As in mock.patch("shop.cart.total"), or a list of plugins.
			name, _, _ := strings.Cut(unquoted(text), ":")
			isDotted := len(name) < 100 && strings.IndexByte(name, '.') > 0
			if isString(code, i) && isDotted && !strings.ContainsFunc(name, func(r rune) bool { return r != '.' && endsIdentifier(r) }) {
				found = append(found, guess+name)
			}
		}
	}
	return found
}

// inheritsTests finds a class with a base that may bring tests from another file.
func inheritsTests(code *source.File) bool {
	for i := range code.Tokens {
		if code.At(i) != "class" || code.At(i+2) != "(" || code.Column(i) != 1 || !strings.Contains(code.At(i+1), "Test") {
			continue
		}
		for j := i + 3; j < code.Skip(i+2); j++ {
			base := code.At(j)
			isPlain := strings.HasSuffix(base, "TestCase") || base == "object" || strings.Contains(code.Text, "class "+base)
			if code.Tokens[j].Kind == source.Word && code.At(j+1) != "." && !isPlain {
				return true
			}
		}
	}
	return false
}

// pythonProvides names a module from each folder that may be on the search path, which is any that is not a package.
func pythonProvides(x *index, f *file) []string {
	module := strings.TrimSuffix(withoutExtension(f.path), "/__init__")
	keys := []string{"python at " + module}
	for _, tail := range tails(module) {
		if root := strings.TrimSuffix(module, tail); root == "" || !x.exists[root+"__init__.py"] {
			keys = append(keys, "python "+tail)
		}
	}
	return keys
}

func pythonNeeds(_ *index, f *file) (keys []string) {
	for folder := f.folder(); ; folder = path.Dir(folder) {
		keys = append(keys, "python at "+folder)
		if f.Role == change.Test {
			keys = append(keys, "python at "+path.Join(folder, "conftest"))
		}
		if folder == "." {
			break
		}
	}
	for _, spec := range f.Imports {
		name, guessed := strings.CutPrefix(spec, guess)
		relative := strings.TrimLeft(name, ".")
		module, prefix := strings.ReplaceAll(relative, ".", "/"), "python "
		switch dots := len(name) - len(relative); {
		case name == computed, f.Role == change.Test && slices.Contains([]string{"subprocess", "runpy", "pexpect", "doctest"}, name):
			keys = append(keys, guess+anything)
			continue
		case dots > 0:
			module, prefix = path.Join(f.folder(), strings.Repeat("../", dots-1), module), "python at "
		case guessed:
			prefix = guess + prefix
		default:
			// A script's own folder is on the path, even in a package.
			keys = append(keys, guess+"python at "+path.Join(f.folder(), module))
		}
		for end := len(module); end > 0; end = strings.LastIndexByte(module[:end], '/') {
			keys = append(keys, prefix+module[:end])
		}
	}
	return keys
}
