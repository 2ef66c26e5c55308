package gen

import (
	"embed"
	"fmt"
	"hash/crc32"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/tools/gen/toc"
)

//go:embed java/*.tmpl
var javaTemplates embed.FS

// BindingName is the function that the library exports for the Java binding.
const BindingName = "farside_binding"

// A javaType is a primitive type of Java.
type javaType struct {
	Name  string // in method names
	Width int
	core  string
}

var javaTypes = []javaType{
	{"Byte", 1, "INT8"}, {"Short", 2, "INT16"}, {"Int", 4, "INT32"}, {"Long", 8, "INT64"}, {"Float", 4, "FLOAT32"}, {"Double", 8, "FLOAT64"},
}

func (t javaType) Primitive() string { return strings.ToLower(t.Name) }
func (t javaType) Constant() string  { return strings.ToUpper(t.Name) }
func (t javaType) Buffer() string    { return t.Name + "Buffer" }

// View returns the call that turns a ByteBuffer into this type's buffer.
func (t javaType) View() string {
	if t.Width == 1 {
		return ""
	}
	return ".as" + t.Buffer() + "()"
}

// Bits returns the expression for a value as C takes it.
func (t javaType) Bits(value string) string {
	return fmt.Sprintf(t.choose("Float.floatToRawIntBits(%s)", "Double.doubleToRawLongBits(%s)", "%s"), value)
}

// Value returns the expression for a result of C's as this type.
func (t javaType) Value(bits string) string {
	cast := "(" + t.Primitive() + ") %s"
	if t.Width == 8 {
		cast = "%s"
	}
	return fmt.Sprintf(t.choose("Float.intBitsToFloat((int) %s)", "Double.longBitsToDouble(%s)", cast), bits)
}

func (t javaType) choose(float, double, integer string) string {
	switch t.Name {
	case "Float":
		return float
	case "Double":
		return double
	}
	return integer
}

// A javaAtomic is an atomic method. It exists for the types that the table gives its family.
type javaAtomic struct {
	Name, Family string
	Operands     []string
	Word         string // the method of class Words, and what it is given after the operands
	Constant     string
	Fetches      bool
	Doc          string
}

func javaAtomics() []javaAtomic {
	value := []string{"value"}
	all := []javaAtomic{
		{"fetch", "fetch", nil, "fetch", "", true, "reads the element"},
		{"set", "set", value, "swap", "", false, "stores value in the element"},
		{"swap", "swap", value, "swap", "", true, "stores value in the element"},
		{"cSwap", "compare_swap", []string{"cond", "value"}, "compareSwap", "", true, "stores value, if it finds cond, in the element"},
		{"fInc", "fetch_inc", nil, "add", "1, ", true, "adds 1 to the element"},
		{"inc", "inc", nil, "add", "1, ", false, "adds 1 to the element"},
	}
	for _, op := range []string{"add", "and", "or", "xor"} {
		doc := "applies a bitwise " + op + " with value to the element"
		if op == "add" {
			doc = "adds value to the element"
		}
		all = append(all,
			javaAtomic{"f" + strings.ToUpper(op[:1]) + op[1:], "fetch_" + op, value, op, "", true, doc},
			javaAtomic{op, op, value, op, "", false, doc})
	}
	return all
}

// A javaForm is one of the two forms of a method: at the Addr's offset, or at an index from there.
type javaForm struct{ Suffix, Param, Index, Doc string }

var javaForms = []javaForm{{"", "", "0", "at the offset"}, {"At", "long index, ", "index", "at an index"}}

// javaPlainCalls are the functions that the handwritten classes call.
var javaPlainCalls = strings.Fields(`start_pes shmem_my_pe shmem_n_pes shmem_global_exit shmem_pe_accessible shmem_addr_accessible shmem_ptr
	shmem_malloc shmem_calloc shmem_align shmem_realloc shmem_free shmem_fence shmem_quiet shmem_barrier_all shmem_barrier
	shmem_team_my_pe shmem_team_n_pes shmem_team_translate_pe shmem_team_split_strided shmem_team_split_2d shmem_team_destroy
	shmem_team_sync shmem_set_lock shmem_test_lock shmem_clear_lock shmem_signal_fetch shmem_signal_wait_until`)

// A javaBinding gathers the C functions that the Java classes call.
type javaBinding struct {
	all, Calls []Function
}

// call returns the Java constant of the first function that matches, or nothing.
func (b *javaBinding) call(matches func(Function) bool) string {
	i := slices.IndexFunc(b.all, matches)
	if i < 0 {
		return ""
	}
	f := b.all[i]
	if !slices.ContainsFunc(b.Calls, func(known Function) bool { return known.Name == f.Name }) {
		b.Calls = append(b.Calls, f)
	}
	return "C." + f.Name
}

func (b *javaBinding) Named(name string) string {
	return b.call(func(f Function) bool { return f.Name == name })
}

func (b *javaBinding) Typed(family string, t javaType) string {
	return b.call(func(f Function) bool { return f.Op == family && f.Type.Core == t.core && !f.Ctx })
}

// Checksum tells a jar from one that numbers or passes things differently.
func (b *javaBinding) Checksum() int32 {
	sum := crc32.NewIEEE()
	for _, f := range b.Calls {
		_, _ = fmt.Fprintln(sum, javaDispatch(f)) // a hash takes every write
	}
	_, _ = fmt.Fprintln(sum, b.DoorbellStride())
	return int32(sum.Sum32())
}

func (*javaBinding) DoorbellStride() uintptr { return reflect.TypeFor[job.PEInfo]().Size() }

// javaPositions are the arguments of Library.call that some parameters always come in.
var javaPositions = map[string]string{
	"pe": "pe", "PE_root": "d", "pWrk": "d", "team": "e", "PE_start": "e", "logPE_stride": "f", "PE_size": "g", "pSync": "h",
}

// javaDispatch returns the C statements that call f with the arguments of Library.call.
func javaDispatch(f Function) string {
	convert := func(direction, cType, value string) string {
		switch {
		case strings.HasSuffix(cType, "*") || cType == "shmem_team_t":
			return direction + "_pointer(" + value + ")"
		case cType == "float" || cType == "double":
			return direction + "_" + cType + "(" + value + ")"
		}
		return value
	}
	next := 'a'
	call := f.Name + "(" + f.list(func(p Param) string {
		position, fixed := javaPositions[p.Name]
		if !fixed {
			position = string(next)
			next++
		}
		return convert("to", p.Type, position)
	}, "") + ")"
	if f.Result == "void" {
		return call + "; break;"
	}
	return "return " + convert("from", f.Result, call) + ";"
}

// headerConstant returns the number that shmem.h defines SHMEM_name as.
func headerConstant(name string) string {
	definition := regexp.MustCompile(`(?m)^#define SHMEM_` + name + ` (?:SHMEM_(\w+)|\D*(\d+))`).FindStringSubmatch(headerTemplate)
	if definition[1] != "" {
		return headerConstant(definition[1])
	}
	return definition[2]
}

// addJava adds the classes that have a method for each type, and their way into the C library.
func addJava(files map[string]string) {
	b := &javaBinding{all: Functions()}
	for _, name := range javaPlainCalls {
		b.Named(name)
	}
	templates := template.Must(template.New("").Funcs(template.FuncMap{
		"categories": categoryNames, "recording": recordingConstants,
		"types": func() []javaType { return javaTypes }, "forms": func() []javaForm { return javaForms }, "atomics": javaAtomics,
		"words": strings.Fields, "constant": headerConstant, "dispatch": javaDispatch,
		"guessedLine":    func() string { return record.GuessedLine },
		"linesProperty":  func() string { return record.LinesProperty },
		"prefixVariable": func() string { return env.PrefixVariable },
	}).ParseFS(javaTemplates, "java/*.tmpl"))
	// The last two list the calls of those before.
	for _, name := range []string{"shmem/Addr.java", "shmem/ShMem.java", "shmem/Element.java", "shmem/Words.java", "shmem/Runs.java", "shmem/C.java", "invoke.c"} {
		var out strings.Builder
		if err := templates.ExecuteTemplate(&out, path.Base(name)+".tmpl", b); err != nil {
			panic(err)
		}
		files["java/"+name] = cNotice + out.String()
	}
}

// recordingConstants has what Java needs to find sites, and to count calls in a profile's memory.
func recordingConstants() map[string]int {
	constants := map[string]int{"SITE_FRAMES": site.MostFrames, "TALLY_SHORT_BYTES": tally.ShortBytes}
	for _, t := range []reflect.Type{reflect.TypeFor[tally.Tally](), reflect.TypeFor[tally.Account]()} {
		prefix := strings.ToUpper(t.Name()) + "_"
		constants[prefix+"SIZE"] = int(t.Size())
		for f := range t.Fields() {
			if f.IsExported() {
				constants[prefix+strings.ToUpper(toc.SnakeCase(f.Name))] = int(f.Offset)
			}
		}
	}
	return constants
}
