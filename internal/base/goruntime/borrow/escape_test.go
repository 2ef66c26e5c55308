//go:build !race

package borrow

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testsource"
)

const ownPath = testsource.Module + "internal/base/goruntime/borrow"

// The test follows each result of Hide into every function of the module that could be called with it.
func TestNoCalleeLetsAHiddenSliceEscape(t *testing.T) {
	program, _ := ssautil.Packages(testsource.Load(t, packages.LoadSyntax, "./..."), ssa.InstantiateGenerics)
	program.Build()
	f := &flow{t: t, files: program.Fset, calls: possibleCalls(program), asked: map[*ssa.Package]bool{}, verdicts: map[string]verdict{}, returned: map[ssa.Value]bool{}}
	for function, node := range f.calls.Nodes {
		if function == nil || !strings.HasPrefix(function.String(), ownPath+".Hide") {
			continue
		}
		for _, edge := range node.In {
			if edge.Caller.Func.String() != ownPath+".Keep" {
				f.hiddenAt = f.files.Position(edge.Pos())
				f.followUp(edge.Site.Value())
			}
		}
	}
	if len(f.verdicts) == 0 {
		t.Error("the compiler gave no verdict on any callee")
	}
}

// possibleCalls goes by types alone, except that a call of a function value reaches only functions that are used as values.
func possibleCalls(program *ssa.Program) *callgraph.Graph {
	calls, isValue := cha.CallGraph(program), map[ssa.Value]bool{}
	for function := range ssautil.AllFunctions(program) {
		for _, block := range function.Blocks {
			for _, instruction := range block.Instrs {
				operands := instruction.Operands(nil)
				if _, isCall := instruction.(ssa.CallInstruction); isCall {
					operands = operands[1:] // without the callee
				}
				for _, operand := range operands {
					isValue[*operand] = true
				}
			}
		}
	}
	isImpossible := func(edge *callgraph.Edge) bool {
		return !edge.Site.Common().IsInvoke() && edge.Site.Common().StaticCallee() == nil && !isValue[edge.Callee.Func]
	}
	for _, node := range calls.Nodes {
		node.In, node.Out = slices.DeleteFunc(node.In, isImpossible), slices.DeleteFunc(node.Out, isImpossible)
	}
	return calls
}

// A verdict is what the compiler's escape analysis says of a parameter.
type verdict struct{ escapes, isReturned bool }

type flow struct {
	t        *testing.T
	files    *token.FileSet
	calls    *callgraph.Graph
	asked    map[*ssa.Package]bool
	verdicts map[string]verdict // by "file:line: name"
	returned map[ssa.Value]bool // for each value that has been followed
	hiddenAt token.Position
}

// followUp follows a value through its function, and through the callers to which it is returned.
func (f *flow) followUp(value *ssa.Call) {
	_, isFollowed := f.returned[value]
	if value != nil && !isFollowed && f.follow(value) {
		f.followResultsOf(value.Parent())
	}
}

func (f *flow) followResultsOf(function *ssa.Function) {
	for _, edge := range f.calls.Nodes[function].In {
		f.followUp(edge.Site.Value())
	}
}

// follow fails the test if a value that points into a hidden slice may be kept, and reports whether its function returns it.
func (f *flow) follow(start ssa.Value) bool {
	if isReturned, isFollowed := f.returned[start]; isFollowed {
		return isReturned
	}
	f.returned[start] = false
	reached := []ssa.Value{start}
	for i := 0; i < len(reached); i++ {
		for _, use := range *reached[i].Referrers() {
			if _, returns := use.(*ssa.Return); returns {
				if use.Parent() == start.Parent() {
					f.returned[start] = true
				} else {
					f.followResultsOf(use.Parent()) // a closure that has captured it
				}
				continue
			}
			for _, next := range f.step(reached[i], use) {
				if canPoint(next.Type()) && !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
	}
	return f.returned[start]
}

func canPoint(t types.Type) bool {
	basic, isBasic := t.Underlying().(*types.Basic)
	return !isBasic || basic.Kind() == types.UnsafePointer
}

// step returns the values to which one use passes a value on.
func (f *flow) step(value ssa.Value, use ssa.Instruction) []ssa.Value {
	switch use := use.(type) {
	case *ssa.Slice, *ssa.SliceToArrayPointer, *ssa.Phi, *ssa.ChangeType, *ssa.Convert, *ssa.IndexAddr, *ssa.FieldAddr, *ssa.Extract, *ssa.BinOp:
		return []ssa.Value{use.(ssa.Value)}
	case *ssa.UnOp:
		if _, isVariable := value.(*ssa.Alloc); isVariable || isCaptured(value) {
			return []ssa.Value{use}
		}
		return nil // an element, which holds no pointers
	case *ssa.Store:
		if use.Val != value {
			return nil
		}
		if variable, isLocal := use.Addr.(*ssa.Alloc); isLocal {
			return []ssa.Value{variable}
		}
	case *ssa.MakeClosure:
		return []ssa.Value{use, use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, value)]}
	case *ssa.Call:
		if f.followCall(use, value) {
			return []ssa.Value{use}
		}
		return nil
	}
	f.complain(cmp.Or(use.Pos(), use.Parent().Pos()), use.Parent().Name())
	return nil
}

func isCaptured(value ssa.Value) bool {
	_, ok := value.(*ssa.FreeVar)
	return ok
}

// followCall reports whether any callee returns the argument.
func (f *flow) followCall(call *ssa.Call, argument ssa.Value) (isReturned bool) {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		return builtin.Name() != "append" || call.Call.Args[0] == argument
	}
	for _, edge := range f.calls.Nodes[call.Parent()].Out {
		callee := edge.Callee.Func
		for i, passed := range call.Call.Args {
			switch {
			case edge.Site != call || passed != argument:
			case callee.Blocks != nil:
				isReturned = f.followParameter(callee.Params[len(callee.Params)-len(call.Call.Args)+i]) || isReturned
			case call.Call.StaticCallee() != nil && callee.Syntax() == nil: // one with syntax but no body is in assembly
				f.complain(call.Pos(), callee.String())
			}
		}
	}
	return isReturned
}

// followParameter takes the compiler's word that a parameter stays. The compiler gives none for generic functions and
// wrappers, and cannot see through a function value, so any other parameter is followed here.
func (f *flow) followParameter(parameter *ssa.Parameter) (isReturned bool) {
	if pkg := parameter.Parent().Pkg; pkg != nil && !f.asked[pkg] {
		f.asked[pkg] = true
		f.askCompiler(pkg.Pkg.Path())
	}
	declared := f.files.Position(parameter.Pos())
	if verdict, isKnown := f.verdicts[fmt.Sprintf("%s:%d: %s", declared.Filename, declared.Line, parameter.Name())]; isKnown && !verdict.escapes {
		return verdict.isReturned
	}
	return f.follow(parameter)
}

func (f *flow) complain(at token.Pos, keeper string) {
	f.t.Errorf("%s: %s may keep the slice that is hidden at %s", f.files.Position(at), keeper, f.hiddenAt)
}

// What a slice holds may leak, as it holds no pointers.
var verdictLine = regexp.MustCompile(`(?m)^(\S+:\d+):\d+: (?:(?:leaking param|moved to heap): (\w+)( to result)?|leaking param content: (\w+)|(\w+) does not escape)`)

func (f *flow) askCompiler(pkg string) {
	list := exec.Command("go", "list", "-export", "-gcflags=-m", pkg) // which compiles, but links nothing
	list.Dir = testjob.Checkout()
	output, err := list.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%v\n%s", err, output)
	}
	for _, match := range verdictLine.FindAllStringSubmatch(string(output), -1) {
		leaking, toResult := match[2], match[3] != ""
		name := filepath.Join(list.Dir, match[1]) + ": " + leaking + match[4] + match[5]
		known := f.verdicts[name]
		f.verdicts[name] = verdict{known.escapes || leaking != "" && !toResult, known.isReturned || toResult}
	}
}
