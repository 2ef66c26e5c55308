// Package toc translates a small part of Go to C, for logic that both languages must run on the same memory.
//
// That part has 64-bit integers, booleans, pointers, structures, indexing, min and max; functions and methods with at most
// one result; and assignments, if, for with three clauses, and return. Anything else is an error.
//
// C checks no index, and leaves open the order of an expression's calls and a shift by 64 or more.
// The collector does not see it store a pointer, so something else must keep what that points to.
//
// The C name of a function or a structure is the package's name and its own, in snake case. A function
// that is declared in a file that is not translated must be written in C by hand.
package toc

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

type translator struct {
	prefix      string
	positions   *token.FileSet
	info        types.Info
	out         strings.Builder
	depth       int
	temporaries int
	err         error
}

// Translate returns C for the structures and for the functions of the named files.
// Sources has those files, and the others of their package that declare what they use.
func Translate(sources fs.FS, names []string, structures []reflect.Type) (string, error) {
	t := &translator{positions: token.NewFileSet(), info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	functions, err := t.load(sources, names)
	if err != nil {
		return "", err
	}
	t.line("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n")
	t.line("static inline int64_t %smin(int64_t a, int64_t b) { return a < b ? a : b; }", t.prefix)
	t.line("static inline int64_t %smax(int64_t a, int64_t b) { return a > b ? a : b; }\n", t.prefix)
	for _, s := range structures {
		t.structure(s, structures)
	}
	for _, f := range functions {
		t.line("%s;", t.signature(f))
	}
	for _, f := range functions {
		t.line("\n%s {", t.signature(f))
		t.statements(f.Body.List...)
		t.line("}")
	}
	return t.out.String(), t.err
}

func (t *translator) load(sources fs.FS, names []string) (functions []*ast.FuncDecl, err error) {
	all, _ := fs.Glob(sources, "*.go") // the pattern is valid
	var files []*ast.File
	for _, name := range all {
		text, err := fs.ReadFile(sources, name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(t.positions, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files, t.prefix = append(files, file), file.Name.Name+"_"
		for _, declaration := range file.Decls {
			if f, isFunction := declaration.(*ast.FuncDecl); isFunction && slices.Contains(names, name) {
				functions = append(functions, f)
			}
		}
	}
	// Nothing is imported, so the other files have errors. Those that matter leave an expression without a type.
	config := types.Config{Error: func(error) {}}
	_, _ = config.Check("", t.positions, files, &t.info)
	return functions, nil
}

func (t *translator) line(format string, args ...any) {
	fmt.Fprintf(&t.out, strings.Repeat("    ", t.depth)+format+"\n", args...)
}

func (t *translator) refuse(n ast.Node) string {
	t.err = errors.Join(t.err, fmt.Errorf("%v: this cannot be translated to C", t.positions.Position(n.Pos())))
	return ""
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// SnakeCase turns a name of Go's into one for C.
func SnakeCase(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "_$0")) }

func (t *translator) signature(f *ast.FuncDecl) string {
	s := t.info.Defs[f.Name].(*types.Func).Signature()
	var parameters []string
	for _, p := range slices.Insert(slices.Collect(s.Params().Variables()), 0, s.Recv()) {
		if p != nil {
			parameters = append(parameters, t.typeName(f, p.Type())+" "+p.Name())
		}
	}
	result := "void"
	if s.Results().Len() > 1 || s.Results().Len() == 1 && s.Results().At(0).Name() != "" {
		t.refuse(f)
	} else if s.Results().Len() == 1 {
		result = t.typeName(f, s.Results().At(0).Type())
	}
	return fmt.Sprintf("static inline %s %s(%s)", result, t.prefix+SnakeCase(f.Name.Name), strings.Join(parameters, ", "))
}

var basicNames = map[string]string{"bool": "bool", "int": "int64_t", "int64": "int64_t", "uint64": "uint64_t"}

func (t *translator) typeName(at ast.Node, of types.Type) string {
	if of == nil {
		return t.refuse(at)
	}
	switch u := types.Default(of).Underlying().(type) {
	case *types.Pointer:
		return t.typeName(at, u.Elem()) + " *"
	case *types.Struct:
		if named, isNamed := of.(*types.Named); isNamed {
			return "struct " + t.prefix + SnakeCase(named.Obj().Name())
		}
	case *types.Basic:
		if name, known := basicNames[u.Name()]; known {
			return name
		}
	}
	return t.refuse(at)
}

// structure has the C compiler check the layout against Go's.
func (t *translator) structure(s reflect.Type, all []reflect.Type) {
	name := "struct " + t.prefix + SnakeCase(s.Name())
	t.line("%s {", name)
	for f := range s.Fields() {
		t.line("    %s;", t.field(f.Type, SnakeCase(f.Name), all))
	}
	t.line("};")
	for f := range s.Fields() {
		t.line(`_Static_assert(offsetof(%s, %s) == %d, "as in Go");`, name, SnakeCase(f.Name), f.Offset)
	}
	t.line("_Static_assert(sizeof(%s) == %d, \"as in Go\");\n", name, s.Size())
}

func (t *translator) field(of reflect.Type, name string, structures []reflect.Type) string {
	switch kind := of.Kind(); {
	case basicNames[kind.String()] != "":
		return basicNames[kind.String()] + " " + name
	case kind == reflect.Pointer && slices.Contains(structures, of.Elem()):
		return "struct " + t.prefix + SnakeCase(of.Elem().Name()) + " *" + name
	case kind == reflect.Array:
		return t.field(of.Elem(), fmt.Sprintf("%s[%d]", name, of.Len()), structures)
	case kind == reflect.Slice && of.Elem().Kind() == reflect.Uint8:
		return fmt.Sprintf("char *%s; int64_t %[1]s_length, %[1]s_capacity", name)
	case kind == reflect.Slice && basicNames[of.Elem().Kind().String()] != "":
		return fmt.Sprintf("%s *%s; int64_t %[2]s_length, %[2]s_capacity", basicNames[of.Elem().Kind().String()], name)
	default: // only Go uses it
		return fmt.Sprintf("_Alignas(%d) char %s[%d]", of.Align(), name, of.Size())
	}
}
