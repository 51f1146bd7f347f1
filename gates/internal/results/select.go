package results

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// longestLine keeps a command under Linux's limit for one argument.
const longestLine = 100 << 10

// SelectLine fills in a gate's `select:` for the checkout at root. It gives "" if no pick applies there, since a runner
// that is given nothing runs everything. It reports whether the line can express the picks.
func SelectLine(gate config.Gate, root string, picks []facts.Pick) (line string, ok bool) {
	wantsFiles, wantsTests := strings.Contains(gate.Select, config.SelectFiles), strings.Contains(gate.Select, config.SelectTests)
	var files, tests []string
	for _, pick := range picks {
		name := cmp.Or(pick.Name, pick.Definition)
		if wantsFiles && pick.File == "" || wantsTests && name == "" || strings.HasPrefix(name, "-") {
			return "", false
		} else if _, err := os.Stat(filepath.Join(root, pick.File)); err != nil {
			continue
		}
		file, _ := filepath.Rel(filepath.Join(root, gate.Dir), filepath.Join(root, pick.File))
		if strings.HasPrefix(file, "-") {
			file = "./" + file
		}
		if word := plain.Quote(filepath.ToSlash(file)); !slices.Contains(files, word) {
			files = append(files, word)
		}
		if word := plain.Quote(name); !slices.Contains(tests, word) {
			tests = append(tests, word)
		}
	}
	if len(files) == 0 {
		return "", true
	}
	line = strings.NewReplacer(config.SelectFiles, strings.Join(files, " "), config.SelectTests, strings.Join(tests, " ")).Replace(gate.Select)
	return line, len(line) < longestLine
}
