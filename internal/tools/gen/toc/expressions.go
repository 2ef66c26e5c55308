package toc

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

var unaryOperators = map[token.Token]string{token.XOR: "~", token.NOT: "!", token.SUB: "-", token.AND: "&"}

// expression puts each operation in parentheses, as the languages rank operators differently.
func (t *translator) expression(e ast.Expr) string {
	if known := t.info.Types[e]; known.Value != nil {
		return t.constant(e, known)
	} else if known.IsNil() {
		return "NULL"
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return t.expression(e.X)
	case *ast.Ident:
		if v, isVariable := t.info.ObjectOf(e).(*types.Var); isVariable && v.Kind() != types.PackageVar {
			return e.Name
		}
	case *ast.StarExpr:
		return "(*" + t.expression(e.X) + ")"
	case *ast.UnaryExpr:
		if _, allocates := e.X.(*ast.CompositeLit); !allocates && unaryOperators[e.Op] != "" {
			return "(" + unaryOperators[e.Op] + t.expression(e.X) + ")"
		}
	case *ast.BinaryExpr:
		return fmt.Sprintf("(%s %s %s)", t.expression(e.X), strings.Replace(e.Op.String(), "&^", "& ~", 1), t.expression(e.Y))
	case *ast.IndexExpr:
		return t.expression(e.X) + "[" + t.expression(e.Index) + "]"
	case *ast.SelectorExpr:
		switch t.info.TypeOf(e.X).(type) {
		case *types.Pointer:
			return t.expression(e.X) + "->" + SnakeCase(e.Sel.Name)
		case *types.Named:
			return t.expression(e.X) + "." + SnakeCase(e.Sel.Name)
		}
	case *ast.CompositeLit:
		return fmt.Sprintf("(%s){%s}", t.typeName(e, t.info.TypeOf(e)), cmp.Or(t.list(e.Elts), "0"))
	case *ast.KeyValueExpr:
		if field, isField := e.Key.(*ast.Ident); isField {
			return "." + SnakeCase(field.Name) + " = " + t.expression(e.Value)
		}
	case *ast.CallExpr:
		return t.call(e)
	}
	return t.refuse(e)
}

func (t *translator) constant(at ast.Expr, known types.TypeAndValue) string {
	switch {
	case known.Value.Kind() == constant.Bool:
		return known.Value.String()
	case t.typeName(at, known.Type) == "uint64_t":
		return known.Value.ExactString() + "ULL"
	}
	return known.Value.ExactString() + "LL"
}

func (t *translator) list(all []ast.Expr) string {
	var texts []string
	for _, e := range all {
		texts = append(texts, t.expression(e))
	}
	return strings.Join(texts, ", ")
}

func (t *translator) call(e *ast.CallExpr) string {
	if t.info.Types[e.Fun].IsType() {
		return fmt.Sprintf("((%s)%s)", t.typeName(e, t.info.TypeOf(e)), t.list(e.Args))
	}
	switch f := e.Fun.(type) {
	case *ast.Ident:
		_, isFunction := t.info.Uses[f].(*types.Func)
		if isFunction || (f.Name == "min" || f.Name == "max") && len(e.Args) == 2 && t.typeName(e, t.info.TypeOf(e)) == "int64_t" {
			return fmt.Sprintf("%s(%s)", t.prefix+SnakeCase(f.Name), t.list(e.Args))
		}
	case *ast.SelectorExpr:
		if _, isMethod := t.info.Uses[f.Sel].(*types.Func); isMethod {
			return fmt.Sprintf("%s(%s)", t.prefix+SnakeCase(f.Sel.Name), t.list(append([]ast.Expr{f.X}, e.Args...)))
		}
	}
	return t.refuse(e)
}
