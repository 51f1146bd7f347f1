package detect

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flow/flow/gates/internal/shellword"
)

func parseShell(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text), "")
}

func wordsOf(text string, call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = shellword.Unquoted(text, arg.Parts)
	}
	return words
}

// sequence splits `a && b; c` into its commands. It fails on anything more involved.
func sequence(text string) (calls []*syntax.CallExpr, ok bool) {
	file, err := parseShell(text)
	if err != nil {
		return nil, false
	}
	var split func(*syntax.Stmt) bool
	split = func(stmt *syntax.Stmt) bool {
		if stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 {
			return false
		}
		switch cmd := stmt.Cmd.(type) {
		case *syntax.CallExpr:
			calls = append(calls, cmd)
			return len(cmd.Args) > 0
		case *syntax.BinaryCmd:
			return cmd.Op == syntax.AndStmt && split(cmd.X) && split(cmd.Y)
		}
		return false
	}
	for _, stmt := range file.Stmts {
		if !split(stmt) {
			return nil, false
		}
	}
	return calls, true
}

// quote makes a name from the repository one word of a command.
func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangPOSIX)
	if err != nil {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return quoted
}
