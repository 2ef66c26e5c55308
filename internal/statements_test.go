package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An initialiser that does something else hides that from a reader who looks for it.
func TestInitialisersSetWhatIsTested(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path == "../build" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if s, isIf := node.(*ast.IfStmt); isIf && s.Init != nil && !setsPartOf(s.Init, s.Cond) {
				t.Errorf("%v: give this initialiser a line of its own", files.Position(s.Pos()))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func setsPartOf(initialiser ast.Stmt, condition ast.Expr) bool {
	var set []ast.Expr
	switch s := initialiser.(type) {
	case *ast.AssignStmt:
		set = s.Lhs
	case *ast.IncDecStmt:
		set = []ast.Expr{s.X}
	}
	for node := range ast.Preorder(condition) {
		part, isExpr := node.(ast.Expr)
		if isExpr && slices.ContainsFunc(set, func(e ast.Expr) bool { return types.ExprString(e) == types.ExprString(part) }) {
			return true
		}
	}
	return false
}
