package toc

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
)

func (t *translator) statements(list ...ast.Stmt) {
	t.depth++
	for _, s := range list {
		t.statement(s)
	}
	t.depth--
}

func (t *translator) statement(s ast.Stmt) {
	switch s := s.(type) {
	case nil:
	case *ast.BlockStmt:
		t.line("{")
		t.statements(s.List...)
		t.line("}")
	case *ast.ExprStmt:
		t.line("%s;", t.expression(s.X))
	case *ast.IncDecStmt:
		t.line("%s%v;", t.expression(s.X), s.Tok)
	case *ast.AssignStmt:
		t.assignment(s)
	case *ast.ReturnStmt:
		t.line("return %s;", t.list(s.Results))
	case *ast.IfStmt:
		t.after(s.Init, func() {
			t.line("if (%s) {", t.condition(s.Cond))
			t.statements(s.Body.List...)
			if s.Else != nil {
				t.line("} else {")
				t.statements(s.Else)
			}
			t.line("}")
		})
	case *ast.ForStmt: // nothing skips the last clause, as there is no continue
		t.after(s.Init, func() {
			t.line("while (%s) {", t.condition(s.Cond))
			t.statements(s.Body, s.Post)
			t.line("}")
		})
	default:
		t.refuse(s)
	}
}

// after writes a statement in the scope of its initialiser.
func (t *translator) after(initialiser ast.Stmt, write func()) {
	if initialiser == nil {
		write()
		return
	}
	t.line("{")
	t.depth++
	t.statement(initialiser)
	write()
	t.depth--
	t.line("}")
}

// condition leaves out the parentheses that compilers warn of.
func (t *translator) condition(e ast.Expr) string {
	if e == nil {
		return "true"
	}
	text := t.expression(e)
	if _, isBinary := ast.Unparen(e).(*ast.BinaryExpr); isBinary {
		return strings.TrimSuffix(strings.TrimPrefix(text, "("), ")")
	}
	return text
}

// assignment works out all places and values before it stores any, as Go does.
func (t *translator) assignment(s *ast.AssignStmt) {
	switch {
	case len(s.Lhs) != len(s.Rhs):
		t.refuse(s)
		return
	case s.Tok == token.AND_NOT_ASSIGN:
		t.line("%s &= ~%s;", t.expression(s.Lhs[0]), t.expression(s.Rhs[0]))
		return
	case s.Tok != token.DEFINE && len(s.Lhs) == 1:
		t.line("%s %v %s;", t.expression(s.Lhs[0]), s.Tok, t.expression(s.Rhs[0]))
		return
	}
	var stores []string
	for i, left := range s.Lhs {
		t.temporaries++
		typeName, value := t.typeName(left, t.info.TypeOf(left)), fmt.Sprint("value_", t.temporaries)
		if name, isName := left.(*ast.Ident); isName && t.info.Defs[name] != nil {
			stores = append(stores, fmt.Sprintf("%s %s = %s;", typeName, name.Name, value))
		} else {
			t.line("%s *place_%d = &%s;", typeName, t.temporaries, t.expression(left))
			stores = append(stores, fmt.Sprintf("*place_%d = %s;", t.temporaries, value))
		}
		t.line("%s %s = %s;", typeName, value, t.expression(s.Rhs[i]))
	}
	t.line("%s", strings.Join(stores, " "))
}
