package related

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/source"
)

// A family is the languages that import each other. A file depends on another if it needs a key that the other provides.
type family struct {
	name string
	// extensions are those of its files, and programs the words of a command that runs its tests.
	extensions, programs string
	// imports lists what a file imports, as it is written.
	imports func(*source.File) []string
	// hidesTests reports whether a file of tests may have some that its outline lacks.
	hidesTests      func(*source.File) bool
	provides, needs func(*index, *file) []string
}

const (
	// guess goes before an import or a key that a file only may need.
	guess = "?"
	// computed is an import whose name is known only when it runs.
	computed = "*"
	// anything is a key that all changed code provides.
	anything = "anything"
)

// The families are filled in on first use, because their functions refer to them.
var golang, python, javascript, rust, jvm, native, other = &family{}, &family{}, &family{}, &family{}, &family{}, &family{}, &family{}

var families = sync.OnceValue(func() []*family {
	*golang = family{"go", ".go", "go gotestsum ginkgo", goImports, nil, goProvides, goNeeds}
	*python = family{"python", ".py .pyi", "pytest unittest tox nox", pythonImports, inheritsTests, pythonProvides, pythonNeeds}
	*javascript = family{"javascript", ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", "jest vitest mocha node tsx ava tap",
		nodeImports, computesTitles, nodeProvides, nodeNeeds}
	*rust = family{"rust", ".rs", "cargo", nil, nil, rustProvides, rustNeeds}
	*jvm = family{"jvm", ".java .kt .groovy .scala", "mvn mvnw gradle gradlew sbt", jvmImports, nil, jvmProvides, jvmNeeds}
	*native = family{"native", ".c .h .cc .cpp .cxx .hpp", "ctest", includes, nil, nativeProvides, nativeNeeds}
	*other = family{"other", "", "", nil, nil, sameLanguage, sameLanguage}
	return []*family{golang, python, javascript, rust, jvm, native, other}
})

var byExtension = sync.OnceValue(func() map[string]*family {
	found := map[string]*family{}
	for _, language := range all.Changes().Languages() {
		for _, extension := range language.Extensions {
			found[extension] = other
		}
	}
	for _, family := range families() {
		for extension := range strings.FieldsSeq(family.extensions) {
			found[extension] = family
		}
	}
	return found
})

func familyOf(file string) *family { return byExtension()[path.Ext(file)] }

// familiesRunBy gives all of them for commands that name no runner.
func familiesRunBy(commands string) (found []*family) {
	words := strings.FieldsFunc(commands, endsIdentifier)
	for _, family := range families() {
		if slices.ContainsFunc(strings.Fields(family.programs), func(program string) bool { return slices.Contains(words, program) }) {
			found = append(found, family)
		}
	}
	if found == nil {
		return families()
	}
	return found
}

func unquoted(token string) string { return strings.Trim(token, `"`) }

func isString(code *source.File, i int) bool { return strings.HasPrefix(code.At(i), `"`) }

// dotted reads a name such as a.b.c, and gives the index after it.
func dotted(code *source.File, i int) (name string, next int) {
	for next = i; next < len(code.Tokens) && (next == i || !code.StartsLine(next)) && code.At(next) != "import"; next++ {
		if code.At(next) != "." && (code.Tokens[next].Kind != source.Word || next > i && code.At(next-1) != ".") {
			break
		}
		name += code.At(next)
	}
	return name, next
}

// tails lists the ends of a path, from the whole of it to its last name.
func tails(file string) []string {
	found := []string{file}
	for i := range len(file) {
		if file[i] == '/' {
			found = append(found, file[i+1:])
		}
	}
	return found
}

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }
