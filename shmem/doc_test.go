package shmem_test

import (
	"go/ast"
	"go/doc"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"testing"
)

// The groups are the lists of the package comment.
func TestEveryCallIsInAGroup(t *testing.T) {
	pkg := documentation(t)
	listed := map[[2]string]bool{}
	for _, block := range pkg.Parser().Parse(pkg.Doc).Content {
		list, isList := block.(*comment.List)
		if !isList {
			continue
		}
		for _, item := range list.Items {
			for _, text := range item.Content[0].(*comment.Paragraph).Text {
				if link, isLink := text.(*comment.DocLink); isLink && link.ImportPath == "" {
					listed[[2]string{link.Recv, link.Name}] = true
				}
			}
		}
	}
	check := func(receiver string, calls []*doc.Func) {
		for _, call := range calls {
			if !listed[[2]string{receiver, call.Name}] && !slices.Contains([]string{"String", "Error", "Unwrap"}, call.Name) {
				t.Errorf("no list in doc.go has %s (receiver %q)", call.Name, receiver)
			}
		}
	}
	check("", pkg.Funcs)
	for _, typ := range pkg.Types {
		check("", typ.Funcs)
		check(typ.Name, typ.Methods)
	}
}

func documentation(t *testing.T) *doc.Package {
	names, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	files := make([]*ast.File, len(names))
	for i, name := range names {
		if files[i], err = parser.ParseFile(positions, name, nil, parser.ParseComments); err != nil {
			t.Fatal(err)
		}
	}
	pkg, err := doc.NewFromFiles(positions, files, "shmem")
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}
