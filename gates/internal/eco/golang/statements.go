package golang

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/flow/flow/gates/internal/source"
)

func statements(f *source.File) (found []source.Statement) {
	file, start, err := parse(f.Text)
	if err != nil {
		return nil
	}
	first := func(node ast.Node) int { return f.Index(int(node.Pos()) - start) }
	last := func(node ast.Node) int { return f.Index(int(node.End())-start) - 1 }
	add := func(label ast.Node, node ast.Stmt, place source.Place) {
		if labelled, ok := node.(*ast.LabeledStmt); ok && !isCompound(labelled.Stmt) {
			node = labelled.Stmt
		}
		s := source.Statement{From: first(label), First: first(node), Last: last(node), Place: place, IsCompound: isCompound(node)}
		switch node := node.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
			return
		case *ast.DeclStmt:
			s.Declares = !givesValue(node)
		case *ast.IfStmt:
			s.Condition = [2]int{first(node.Cond), last(node.Cond)}
		}
		found = append(found, s)
	}
	addAll := func(clause ast.Node, list []ast.Stmt) {
		for i, node := range list {
			if i == 0 && clause != nil {
				add(clause, node, source.Listed)
			} else {
				add(node, node, source.Listed)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			addAll(nil, node.List)
		case *ast.CaseClause:
			addAll(node, node.Body)
		case *ast.CommClause:
			addAll(node, node.Body)
		case *ast.IfStmt:
			if node.Else != nil {
				add(node.Else, node.Else, source.Bare)
			}
		}
		return true
	})
	return found
}

func isCompound(node ast.Stmt) bool {
	switch node.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.LabeledStmt:
		return true
	}
	return false
}

func givesValue(node *ast.DeclStmt) bool {
	declaration, ok := node.Decl.(*ast.GenDecl)
	return ok && declaration.Tok == token.VAR && slices.ContainsFunc(declaration.Specs, func(spec ast.Spec) bool {
		value, ok := spec.(*ast.ValueSpec)
		return ok && len(value.Values) > 0
	})
}
