// Package shell reads command lines without running them: which commands they hold, and what those are known to do.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxInner bounds how many scripts given to `sh -c` are read in one line.
const maxInner = 64

// Commands lists a line's simple commands in order, each past its wrappers. The line starts in dir.
// If it is not valid shell, the commands are a guess made by splitting it, and come with the error.
func (tools Tools) Commands(line, dir string) ([]Command, error) {
	w := &walker{tools: tools}
	err := w.read(Command{Dir: dir, line: line})
	if err != nil {
		for _, text := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\n;&|", r) }) {
			w.add(Command{Dir: dir, Words: strings.Fields(text)})
		}
	}
	return w.found, err
}

type walker struct {
	tools     Tools
	found     []Command
	functions []string
	inner     int
}

func parse(line string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(line), "")
}

// read walks the line of a command that has no words yet, and holds what the line's commands inherit.
func (w *walker) read(at Command) error {
	file, err := parse(at.line)
	if err == nil {
		w.walk(at, file)
	}
	return err
}

func (w *walker) walk(at Command, root syntax.Node) {
	var consumedUntil uint
	next := func(node syntax.Node) Command {
		c := at
		c.Consumed = at.Consumed || node.Pos().Offset() < consumedUntil
		return c
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				_, captured := node.(*syntax.CmdSubst)
				c := next(node) // A cd in there ends with it.
				c.Consumed = c.Consumed || captured
				w.walk(c, node)
				return false
			}
		case *syntax.FuncDecl:
			if node.Name != nil {
				w.functions = append(w.functions, node.Name.Value)
			}
		case *syntax.BinaryCmd:
			if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && !passesThrough(node.Y) {
				consumedUntil = max(consumedUntil, node.X.End().Offset())
			}
		case *syntax.Stmt:
			if slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrOut && r.N == nil }) {
				consumedUntil = max(consumedUntil, node.End().Offset())
			}
			c := next(node).of(node)
			if w.add(c); c.Is("cd pushd") && len(c.Operands("")) == 1 {
				at = at.In(c.Operands("")[0])
			}
		}
		return true
	})
}

func (w *walker) add(c Command) {
	if len(c.Words)+len(c.Assigns)+len(c.Outputs) == 0 {
		return
	}
	if c = w.tools.Resolve(c); slices.Contains(w.functions, c.Word(0)) {
		c.Does |= Builtin
	}
	rest := AfterFlags(c.Args(), "-o -euo -eo")
	flag := c.Word(max(0, len(c.Words)-len(rest)-1))
	if c.Is(Shells) && len(rest) > 0 && strings.HasSuffix(flag, "c") && !strings.HasPrefix(flag, "--") && w.inner < maxInner {
		w.inner++
		inside := Command{Dir: c.Dir, Lost: c.Lost, Consumed: c.Consumed, Quoted: true, line: rest[0]}
		inside.Wrappers = append(slices.Clip(c.Wrappers), c)
		if w.read(inside) == nil {
			// Only its variables and redirections are left.
			w.add(Command{Dir: c.Dir, Lost: c.Lost, Assigns: c.Assigns, Outputs: c.Outputs})
			return
		}
	}
	w.found = append(w.found, c)
}

// of fills a command from a statement.
func (c Command) of(stmt *syntax.Stmt) Command {
	var assigns []*syntax.Assign
	switch cmd := stmt.Cmd.(type) {
	case *syntax.DeclClause:
		assigns = cmd.Args
	case *syntax.CallExpr:
		assigns = cmd.Assigns
		for _, word := range cmd.Args {
			c.Words, c.spans = append(c.Words, unquoted(c.line, word.Parts)), append(c.spans, spanOf(c.line, word))
		}
	}
	for _, assign := range assigns {
		c.Assigns = append(c.Assigns, spanOf(c.line, assign).in(c.line))
	}
	for _, r := range stmt.Redirs {
		if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.RdrClob}, r.Op) {
			c.Outputs = append(c.Outputs, unquoted(c.line, r.Word.Parts))
		}
	}
	return c
}

// In is the command after a cd.
func (c Command) In(folder string) Command {
	switch {
	case !IsLiteral(folder):
		c.Lost = true
	case path.IsAbs(folder):
		c.Dir, c.Lost = path.Clean(folder), false
	default:
		c.Dir = path.Join(c.Dir, folder)
	}
	return c
}

// IsLiteral reports whether a word means what it says, with nothing for the shell to expand.
func IsLiteral(word string) bool { return !strings.ContainsAny(word, "$`~") }

func passesThrough(stmt *syntax.Stmt) bool {
	c, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && Words("tee cat").Has(c.Args[0].Lit())
}

type span struct{ start, end int }

func spanOf(line string, node syntax.Node) span {
	end := min(int(node.End().Offset()), len(line))
	return span{min(int(node.Pos().Offset()), end), end}
}

func (s span) in(line string) string { return line[s.start:s.end] }

func unquoted(line string, parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquoted(line, part.Parts))
		default:
			word.WriteString(spanOf(line, part).in(line))
		}
	}
	return word.String()
}

// Sequence splits `a && b; c` into its commands, wrappers and all. It fails on anything more involved.
func Sequence(line string) (commands []Command, ok bool) {
	var split func(*syntax.Stmt) bool
	split = func(stmt *syntax.Stmt) bool {
		if stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 {
			return false
		} else if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
			return both.Op == syntax.AndStmt && split(both.X) && split(both.Y)
		}
		commands = append(commands, Command{line: line}.of(stmt))
		return len(commands[len(commands)-1].Words) > 0
	}
	file, err := parse(line)
	ok = err == nil && !slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool { return !split(stmt) })
	return commands, ok
}
