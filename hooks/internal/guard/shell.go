package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A script is what can be told of a shell command without running it.
type script struct {
	dir string
	// targets are the paths that it writes or removes.
	targets []string
	// forPerson is a flow command in it that only a person may give.
	forPerson string
	depth     int
}

// maxScript and maxTargets bound the work of one call.
const (
	maxScript  = 256 << 10
	maxTargets = 5000
)

func readScript(command, dir string) script {
	s := script{dir: dir}
	s.read(command)
	return s
}

func (s *script) read(command string) {
	if s.depth++; s.depth > 8 || len(command) > maxScript {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return
	}
	s.walk(file.Stmts)
}

// walk reads the statements of one shell, whose cd does not outlast it.
func (s *script) walk(statements []*syntax.Stmt) {
	defer func(dir string) { s.dir = dir }(s.dir)
	syntax.Walk(&syntax.File{Stmts: statements}, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			s.walk(node.Stmts)
			return false
		case *syntax.Redirect:
			if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.RdrClob}, node.Op) {
				s.writes(literal(node.Word.Parts))
			}
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, arg := range node.Args {
				words[i] = literal(arg.Parts)
			}
			s.call(words)
		}
		return true
	})
}

// literal leaves a mark in place of an expansion, whose value is unknown.
func literal(parts []syntax.WordPart) string {
	var text string
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += literal(part.Parts)
		default:
			text += "$"
		}
	}
	return text
}

func (s *script) call(words []string) {
	if len(words) < 2 {
		return
	}
	program, args := filepath.Base(words[0]), words[1:]
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(operands) == 0 {
		return
	}
	switch program {
	case "env", "sudo", "command", "nohup", "time", "exec":
		if at := slices.IndexFunc(operands, func(word string) bool { return !strings.Contains(word, "=") && word != strings.ToUpper(word) }); at >= 0 {
			s.call(args[slices.Index(args, operands[at]):])
		}
	case "sh", "bash", "zsh":
		s.read(operands[0])
	case "cd":
		s.dir = within(s.dir, operands[0])
	case "flow":
		if operands[0] == "accept" || operands[0] == "init" {
			s.forPerson = "flow " + operands[0]
		}
	case "git":
		if operands[0] == "rm" || operands[0] == "mv" {
			s.call(operands)
		}
	case "rm", "unlink", "mv":
		s.removes(operands, program == "mv")
	case "tee", "truncate", "chmod":
		s.writes(operands...)
	case "cp", "ln", "install":
		s.copies(operands)
	case "sed", "perl":
		if slices.ContainsFunc(args, editsInPlace) {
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
