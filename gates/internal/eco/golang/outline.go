package golang

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

func language() *source.Language {
	rawString := func(_ *source.File, rest string) (source.Kind, int) {
		if rest[0] != '`' {
			return source.String, 0
		}
		return source.String, source.Through(rest, 1, "`")
	}
	return &source.Language{Extensions: []string{".go"}, Comments: []string{"//", "/*"}, Scan: rawString,
		Outline: outline, Statements: statements, Layout: source.Layout{Print: printTree}}
}

// parse also takes declarations without a package clause.
// Subtracting start from a position gives an offset in the text.
func parse(text string) (file *ast.File, start int, err error) {
	const mode, clause = parser.ParseComments | parser.SkipObjectResolution, "package p;"
	if file, err = parser.ParseFile(token.NewFileSet(), "", text, mode); file.Name.Name != "" {
		return file, 1, err
	}
	file, err = parser.ParseFile(token.NewFileSet(), "", clause+text, mode)
	return file, 1 + len(clause), err
}

func outline(f *source.File) (found []source.Definition) {
	file, start, err := parse(f.Text)
	if err != nil {
		return source.FindEach(brokenFunction)(f)
	}
	index := func(pos token.Pos) int { return f.Index(int(pos) - start) }
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			found = append(found, define(f, function.Name.Name, index(function.Pos()), index(function.Body.Lbrace)))
		}
	}
	return found
}

func define(f *source.File, name string, first, body int) source.Definition {
	return f.Define(name, isTestName(name), first, body, f.Skip(body))
}

func isTestName(name string) bool {
	return strings.HasPrefix(name, "Test") && name != "TestMain" || strings.HasPrefix(name, "Example") || strings.HasPrefix(name, "Fuzz")
}

// brokenFunction goes by brackets, because after a syntax error the parser loses the functions that follow.
func brokenFunction(f *source.File, i int) source.Definition {
	name := i + 1
	if f.At(name) == "(" {
		name = f.Skip(name) + 1
	}
	if f.At(i) != "func" || f.Column(i) != 1 || f.Block(name+1) == 0 {
		return source.Definition{}
	}
	return define(f, f.At(name), i, f.Block(name+1))
}

// printTree writes the syntax tree, and the comments that are code: an example's output, and all of them under cgo.
func printTree(text string) (string, bool) {
	file, _, err := parse(text)
	if err != nil {
		return "", false
	}
	var out strings.Builder
	for _, group := range file.Comments {
		if comment := group.Text(); strings.Contains(strings.ToLower(comment), "output:") || strings.Contains(text, `"C"`) {
			out.WriteString(comment)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CommentGroup:
			return false
		case *ast.CallExpr: // a position is all that records `f(a...)`, and the = of an alias
			fmt.Fprint(&out, node.Ellipsis.IsValid())
		case *ast.TypeSpec:
			fmt.Fprint(&out, node.Assign.IsValid())
		}
		return true
	})
	err = ast.Fprint(&out, nil, file.Decls, func(field string, value reflect.Value) bool {
		return value.Type() != reflect.TypeFor[token.Pos]() && field != "Doc" && field != "Comment"
	})
	return file.Name.Name + out.String(), err == nil
}
