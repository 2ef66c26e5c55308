// Package gen holds the one table of OpenSHMEM's functions, and expands it
// into the sources that need a name for each type and operation.
package gen

import (
	"regexp"
	"strings"
)

// A family is one row of the table: a function, for each of some types.
type family struct {
	// Op is the name after the prefix and type. In an untyped form, SIZE marks where the size goes.
	Op     string
	Types  []Type // nil for a single function
	Result string
	Params string // as the standard writes them, with TYPE for the element type
	// Body is the C code, in which call describes the function and ctx is its context.
	Body string
	// Inline is what shmem.h tries before it calls the function, or the field that it returns.
	// In it, CONTEXT stands for the context, and WIDTH and IS_SIGNED describe an element.
	Inline string
	Ctx    bool // there is also a form that takes a context
	// Prefix replaces "shmem_" if set. Bare stands for none.
	Prefix string
	// Borrowed marks a name that another library has and the standard lacks.
	Borrowed bool
}

const (
	bare      = "-"
	extension = "shmemx_"
)

// A Param is a parameter of a C function.
type Param struct{ Type, Name string }

func (p Param) String() string {
	if strings.HasSuffix(p.Type, "*") || p.Type == "" {
		return p.Type + p.Name
	}
	return p.Type + " " + p.Name
}

// A Function is one exported C function.
type Function struct {
	Name   string
	Topic  string // its section of the table
	Op     string // its family, such as "put_nbi" or "putSIZE_nbi"
	Type   Type   // zero for a function without elements
	Ctx    bool   // its first parameter is a context that the plain form lacks
	Result string
	Params []Param
	// Standard is false for additions to the standard.
	Standard bool

	body   string
	inline string
	hasCtx bool
}

// Functions expands the table.
func Functions() []Function {
	var all []Function
	for _, topic := range table {
		for _, f := range topic.families {
			types := f.Types
			if types == nil {
				types = []Type{{}}
			}
			for _, t := range types {
				all = append(all, f.expand(topic.name, t, false))
				if f.Ctx {
					all = append(all, f.expand(topic.name, t, true))
				}
			}
		}
	}
	return all
}

var (
	typeWord  = regexp.MustCompile(`\bTYPE\b`)
	paramName = regexp.MustCompile(`(\w+|\.\.\.)$`)
)

func (f family) expand(topic string, t Type, ctx bool) Function {
	name := strings.Replace(f.Op, "SIZE", t.Name, 1)
	if t.Name != "" && t.Size == "" {
		name = t.Name + "_" + name
	}
	params := typeWord.ReplaceAllString(f.Params, t.C)
	if ctx {
		name, params = "ctx_"+name, strings.TrimSuffix("shmem_ctx_t ctx, "+params, ", ")
	}
	switch f.Prefix {
	case "":
		name = "shmem_" + name
	case bare:
	default:
		name = f.Prefix + name
	}
	fn := Function{
		Name: name, Topic: topic, Op: f.Op, Type: t, Ctx: ctx, Standard: f.Prefix != extension && !f.Borrowed,
		Result: typeWord.ReplaceAllString(f.Result, t.C), body: typeWord.ReplaceAllString(f.Body, t.C), inline: f.Inline, hasCtx: f.Ctx,
	}
	if fn.Result == "" {
		fn.Result = "void"
	}
	for param := range strings.SplitSeq(params, ", ") {
		if name := paramName.FindString(param); name != "" {
			fn.Params = append(fn.Params, Param{strings.TrimSpace(strings.TrimSuffix(param, name)), name})
		}
	}
	return fn
}

// Prototype returns the function's C declaration under the given name, without a semicolon.
func (f Function) Prototype(name string) string {
	return Param{f.Result, name}.String() + "(" + f.list(Param.String, "void") + ")"
}

// Arguments returns the names of the parameters, as in a call.
func (f Function) Arguments() string { return f.list(func(p Param) string { return p.Name }, "") }

func (f Function) list(each func(Param) string, empty string) string {
	if len(f.Params) == 0 {
		return empty
	}
	items := make([]string, len(f.Params))
	for i, p := range f.Params {
		items[i] = each(p)
	}
	return strings.Join(items, ", ")
}

// Twin returns the name of the function in the profiling interface.
func (f Function) Twin() string { return "p" + f.Name }
