package results

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A call is one simple command in a shell line.
type call struct {
	// words are the program and its arguments, after any wrapper. One that is not plain text is empty.
	words []string
	// starts and ends are each word's offsets in the line.
	starts, ends []int
	// consumed means that its output is read by something else, which may count on its form.
	consumed bool
	dir      string
}

type edit struct {
	from, to int
	text     string
}

func (c call) after(word int, flags string) []edit {
	return []edit{{c.ends[word], c.ends[word], " " + flags}}
}

// atEnd adds flags after the last option, where they outrank the others.
func (c call) atEnd(flags string) []edit {
	if i := slices.Index(c.words, "--"); i > 0 {
		return c.after(i-1, flags)
	}
	return c.after(len(c.words)-1, flags)
}

func (c call) word(i int) string {
	if i < len(c.words) {
		return c.words[i]
	}
	return ""
}

func (c call) from(i int) call {
	c.words, c.starts, c.ends = c.words[i:], c.starts[i:], c.ends[i:]
	return c
}

func (c call) program() string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(c.word(0)), ".exe"), ".js")
}

// calls lists a line's commands in order. A line that does not parse has none.
func calls(line, dir string) []call {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var found []call
	var consumedUntil uint
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			consumedUntil = max(consumedUntil, node.End().Offset())
		case *syntax.BinaryCmd:
			if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && !passesThrough(node.Y) {
				consumedUntil = max(consumedUntil, node.X.End().Offset())
			}
		case *syntax.Stmt:
			if slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrOut && r.N == nil }) {
				consumedUntil = max(consumedUntil, node.End().Offset())
			}
		case *syntax.CallExpr:
			c := call{dir: dir, consumed: node.Pos().Offset() < consumedUntil}
			for _, word := range node.Args {
				c.words = append(c.words, literal(word))
				c.starts, c.ends = append(c.starts, int(word.Pos().Offset())), append(c.ends, int(word.End().Offset()))
			}
			if c.word(0) == "cd" {
				dir = path.Join(dir, c.word(1))
			} else if len(c.words) > 0 {
				found = append(found, unwrap(c))
			}
		}
		return true
	})
	return found
}

func passesThrough(stmt *syntax.Stmt) bool {
	c, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && slices.Contains([]string{"tee", "cat"}, c.Args[0].Lit())
}

func literal(word *syntax.Word) string {
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: part.Parts}).Lit()
		}
	}
	return word.Lit()
}

var knownPrograms = []string{"go", "gotestsum", "pytest", "py.test", "unittest", "cargo", "jest", "vitest", "mocha", "node", "npm", "ctest"}

// unwrap steps past programs that only start another, such as env, npx, uv run and python -m.
func unwrap(c call) call {
	program := c.program()
	isPython := strings.HasPrefix(program, "python") || program == "coverage"
	wraps := slices.Contains([]string{"env", "exec", "time", "timeout", "nice", "npx", "bunx", "cross-env", "c8", "nyc", "xvfb-run"}, program) ||
		slices.Contains([]string{"uv", "poetry", "pipenv", "pdm", "hatch"}, program) && c.word(1) == "run" ||
		slices.Contains([]string{"pnpm", "yarn"}, program) && c.word(1) == "exec" ||
		program == "node" && slices.ContainsFunc(c.words, func(word string) bool { return strings.Contains(word, "node_modules/") })
	for i := 1; i < len(c.words) && (isPython || wraps); i++ {
		inner := c.from(i)
		if isPython && c.words[i-1] != "-m" || slices.Contains([]string{"--with", "--group", "--extra", "-p", "--package"}, c.words[i-1]) {
			continue
		}
		if slices.Contains(knownPrograms, inner.program()) {
			return unwrap(inner)
		}
	}
	return c
}
