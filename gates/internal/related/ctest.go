package related

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	cmakeCommand = lazy.Regexp(`(?im)^[ \t]*(add_test|add_executable)\s*\(([^()]*)\)`)
	cmakeWord    = lazy.Regexp(`"[^"]*"|\S+`)
)

// cmakeTests lists the tests that add_test names outright, each with the source of its program if that is plain too.
func (x *index) cmakeTests() (tests []*test) {
	if !slices.Contains(x.families, native) {
		return nil
	}
	sources := map[string]*file{}
	var programs []string
	for _, manifest := range x.manifests["CMakeLists.txt"] {
		for _, command := range cmakeCommand().FindAllStringSubmatch(x.Tree.Text(manifest), -1) {
			words := slices.DeleteFunc(cmakeWord().FindAllString(command[2], -1), func(w string) bool { return w == "NAME" || w == "COMMAND" })
			switch {
			case len(words) < 2 || strings.Contains(words[0], "$"):
			case strings.EqualFold(command[1], "add_executable"):
				for _, name := range words[1:] {
					f := x.byPath[path.Join(path.Dir(manifest), unquoted(name))]
					if known := sources[words[0]]; f != nil && (known == nil || known.Role != change.Test && f.Role == change.Test) {
						sources[words[0]] = f
					}
				}
			default:
				tests = append(tests, &test{Pick: facts.Pick{Name: unquoted(words[0])}})
				programs = append(programs, strings.TrimSuffix(strings.TrimPrefix(unquoted(words[1]), "$<TARGET_FILE:"), ">"))
			}
		}
	}
	for i, t := range tests {
		t.file = sources[programs[i]]
	}
	return tests
}
