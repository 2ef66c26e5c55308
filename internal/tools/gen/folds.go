package gen

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/tools/gen/toc"
)

// foldsHeader turns each function of package folds' scalar.go into a macro that holds its body. See capi/src/calls/reduce.c.
func foldsHeader() string {
	file, err := parser.ParseFile(token.NewFileSet(), "scalar.go", folds.ScalarSource, 0)
	if err != nil {
		panic(err)
	}
	out := cNotice
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && strings.HasSuffix(f.Name.Name, "Of") {
			out += fmt.Sprintf("#define %s %s\n", strings.ToUpper(toc.SnakeCase(f.Name.Name)), cStatement(f.Body))
		}
	}
	return out
}

// cStatement translates the few statements that those functions use. Their expressions mean the same in C.
func cStatement(statement ast.Stmt) string {
	switch s := statement.(type) {
	case *ast.BlockStmt:
		out := "{ "
		for _, inner := range s.List {
			out += cStatement(inner) + " "
		}
		return out + "}"
	case *ast.IfStmt:
		if s.Init == nil && s.Else == nil {
			return "if (" + types.ExprString(s.Cond) + ") " + cStatement(s.Body)
		}
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN && len(s.Lhs) == 1 {
			return types.ExprString(s.Lhs[0]) + " = " + types.ExprString(s.Rhs[0]) + ";"
		}
	case *ast.ReturnStmt:
		return "return " + types.ExprString(s.Results[0]) + ";"
	}
	panic(fmt.Sprintf("scalar.go has a %T that cannot be translated to C", statement))
}
