package gen

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed shmemx_inline.h.tmpl
var inlineTemplate string

// plainNames are the names without a prefix that the inlined code has, and the prototypes lack.
const plainNames = `address all_direct asked at bits bits16 bits32 bits8 buffer bytes check context count doorbell doorbells end expected
	failures first_near flip function gate grains granule granules highest_granule inlined inverted_pes is_signed keeps_order
	last left local_rank lowest_granule old op operand parts path poll_mask probes profiler rank result right ring room seen span
	state symmetric tables to_first to_ref trace width window word world_contexts`

// inlineHeader returns the definitions with which shmem.h inlines the smallest calls.
func inlineHeader() string {
	definitions := guarded{}
	for _, f := range Functions() {
		if f.IsInlined() {
			definitions.add(f.since(), fmt.Sprintf("#ifndef %s\n%s\n#endif\n", f.Name, f.inlineDefinition()))
		}
	}
	var hide, restore strings.Builder
	for name := range strings.FieldsSeq(plainNames) {
		fmt.Fprintf(&hide, "#pragma push_macro(%q)\n#undef %s\n", name, name)
		fmt.Fprintf(&restore, "#pragma pop_macro(%q)\n", name)
	}
	return expand(inlineTemplate, map[string]string{"HideMacros": hide.String(), "Definitions": definitions.String(), "RestoreMacros": restore.String()})
}

// IsInlined reports whether shmem.h has a definition of the function.
func (f Function) IsInlined() bool { return f.inline != "" }

func (f Function) inlineDefinition() string {
	if f.Result == "int" && len(f.Params) == 0 {
		return fmt.Sprintf("SHMEMX_TELLS(%s, %s)", f.Name, f.inline)
	}
	attempt := strings.ReplaceAll(f.inline, "WIDTH", f.elementSize())
	attempt = strings.ReplaceAll(attempt, "IS_SIGNED", map[bool]string{true: "1", false: "0"}[strings.HasPrefix(f.Type.Core, "INT")])
	if t, ok := f.watched(); ok {
		word := f.Params[0].Name
		attempt = strings.Replace(attempt, word, "SHMEMX_PLAIN("+word+")", 1)
		f = f.withFirstParam(t.wordPointer())
	}
	context := "SHMEMX_DEFAULT"
	if f.Ctx {
		context = "(uintptr_t)ctx"
	}
	attempt = strings.Replace(attempt, "CONTEXT", context, 1)
	params := f.list(Param.String, "")
	switch {
	case params == "":
		return fmt.Sprintf("SHMEMX_ORDERS(%s, %s)", f.Name, attempt)
	case f.Result == "void":
		return fmt.Sprintf("SHMEMX_DOES(%s, (%s), (%s), %s)", f.Name, params, f.Arguments(), attempt)
	}
	return fmt.Sprintf("SHMEMX_GIVES(%s, %s, (%s), (%s), %s)", f.Result, f.Name, params, f.Arguments(), attempt)
}
