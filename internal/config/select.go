package config

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The places in a gate's `select:` that flow fills in.
const (
	SelectFiles = "{files}"
	SelectTests = "{tests}"
)

func (g *Gate) validateSelect() error {
	places := strings.Count(g.Select, SelectFiles) + strings.Count(g.Select, SelectTests)
	switch {
	case g.Select == "":
		return nil
	case g.Kind != KindTest && g.Kind != KindCheck:
		return invalid("select", "select is for a gate that runs tests, and this one has `kind: %s`; remove it", g.Kind)
	case places == 0:
		return invalid("select", "select names no tests; put %s or %s where they go, as in `select: pytest {files}`", SelectFiles, SelectTests)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(g.Select), "")
	if err != nil {
		return invalid("select", "select is not a shell command: %v", err)
	}
	// Inside quotes or a here-document, flow's own quotes would not keep a name from being run.
	for _, statement := range file.Stmts {
		syntax.Walk(statement, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok {
				places -= barePlaces(call)
				return false
			}
			return true
		})
	}
	if places > 0 {
		return invalid("select", "flow quotes each name itself; write %s and %s as arguments, with no quotes around them", SelectFiles, SelectTests)
	}
	return nil
}

func barePlaces(call *syntax.CallExpr) (n int) {
	for _, word := range call.Args {
		if text := word.Lit(); strings.HasSuffix(text, SelectFiles) || strings.HasSuffix(text, SelectTests) {
			n++
		}
	}
	return n
}
