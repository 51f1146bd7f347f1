package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/shell"
)

// A script is what can be told of a shell command without running it.
type script struct {
	dir string
	// targets are the paths that it writes or removes.
	targets []string
	// forPerson is a flow command in it that only a person may give.
	forPerson string
}

// maxScript and maxTargets bound the work of one call.
const (
	maxScript  = 256 << 10
	maxTargets = 5000
)

func readScript(line, dir string) (s script) {
	if len(line) > maxScript {
		return s
	}
	commands, err := shell.Common.Commands(line, "")
	if err != nil {
		return s
	}
	for _, c := range commands {
		if s.dir = within(dir, c.Dir); c.Lost {
			s.dir = filepath.Join(s.dir, "$") // No relative path is known to be a protected one.
		}
		s.writes(c.Outputs...)
		s.call(c)
	}
	return s
}

func (s *script) call(c shell.Command) {
	operands := c.Operands("")
	if len(operands) == 0 {
		return
	}
	switch c.Program() {
	case "flow":
		if slices.Contains([]string{"accept", "init", "pause", "hook"}, operands[0]) {
			s.forPerson = "flow " + operands[0]
		}
	case "git":
		if operands[0] == "rm" || operands[0] == "mv" {
			s.call(shell.Command{Words: operands})
		}
	case "rm", "unlink", "mv":
		s.removes(operands, c.Is("mv"))
	case "tee", "truncate", "chmod":
		s.writes(operands...)
	case "cp", "ln", "install":
		s.copies(operands)
	case "sed", "perl":
		if slices.ContainsFunc(c.Args(), editsInPlace) {
			s.writes(operands[1:]...)
		}
	}
}

func editsInPlace(flag string) bool {
	return strings.HasPrefix(flag, "--in-place") || strings.HasPrefix(flag, "-") && strings.HasPrefix(strings.TrimLeft(flag[1:], "Ernp0"), "i")
}

func (s *script) writes(paths ...string) {
	for _, path := range paths {
		matches, _ := filepath.Glob(within(s.dir, path))
		s.targets = append(append(s.targets, within(s.dir, path)), matches...)
	}
}

func (s *script) copies(operands []string) {
	last := len(operands) - 1
	if info, err := os.Stat(within(s.dir, operands[last])); err != nil || !info.IsDir() {
		s.writes(operands[last])
		return
	}
	for _, source := range operands[:last] {
		s.writes(filepath.Join(operands[last], filepath.Base(source)))
	}
}

// removes counts the files inside a folder too.
func (s *script) removes(operands []string, moving bool) {
	if moving {
		s.copies(operands)
		operands = operands[:len(operands)-1]
	}
	first := len(s.targets)
	s.writes(operands...)
	for _, target := range slices.Clone(s.targets[first:]) {
		_ = filepath.WalkDir(target, func(path string, _ fs.DirEntry, _ error) error {
			if s.targets = append(s.targets, path); len(s.targets) > maxTargets {
				return filepath.SkipAll
			}
			return nil
		})
	}
}
