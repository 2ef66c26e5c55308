package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/farside/farside/internal/core/event"
)

// named returns the function without its variadic part.
func (f Function) named() Function {
	f.Params = slices.DeleteFunc(slices.Clone(f.Params), func(p Param) bool { return p.Name == "..." })
	return f
}

func (f Function) observedName() string { return "observed_" + f.Name }

func (f Function) countedName() string { return "counted_" + f.Name }

// mayBeShort reports whether the function can take less time than reading the clock.
func (f Function) mayBeShort() bool {
	return !f.isQuery() && (f.Category() <= event.Lock || strings.Contains(f.Op, "fence") || strings.Contains(f.Op, "quiet"))
}

// isCommon reports whether the function's twins are worth their time to compile, if all their work is inlined.
func (f Function) isCommon() bool {
	return !f.Ctx && smallCall.MatchString(f.body)
}

// countedDefinition returns a twin that counts a short call and does it, or else leads on to the observed twin. See capi/src/observe/counting.h.
func (f Function) countedDefinition() string {
	counter := "count_apart"
	if f.isCommon() {
		counter = "count_quickly"
	}
	count := fmt.Sprintf("COUNT_OR_DIVERT(%s, %s, (%s), %s, TRACE_%s, %s, %s)",
		f.Twin(), f.observedName(), f.Arguments(), counter, categoryNames()[f.Category()], f.target("pe_through"), f.bytes())
	return fmt.Sprintf("\n%s {\n    %s;\n    %s;\n    %s;\n}\n", f.Prototype(f.countedName()), f.description(), count, f.statement())
}

// diversion returns the lines that lead from an entry point to its observed twin.
func (f Function) diversion() string {
	f = f.named()
	if f.isCommon() {
		return fmt.Sprintf("    DIVERT_OR_GATHER(%s, %s, (%s), %s, %s);\n", f.Twin(), f.observedName(), f.Arguments(), f.countedName(), f.gatheredName())
	}
	if f.mayBeShort() {
		return fmt.Sprintf("    DIVERT_OR_COUNT(%s, %s, (%s), %s);\n", f.Twin(), f.observedName(), f.Arguments(), f.countedName())
	}
	lines := fmt.Sprintf("    DIVERT(%s, %s, (%s));\n", f.Twin(), f.observedName(), f.Arguments())
	if f.Op == "init" || f.Op == "init_thread" || f.Op == "start_pes" {
		return "    attach(call); /* which finds out whether the job is traced */\n" + lines
	}
	if f.isQuery() {
		return strings.Replace(lines, "DIVERT", "DIVERT_QUERY", 1)
	}
	if !f.Returns() {
		return strings.Replace(lines, "DIVERT", "DIVERT_FOR_GOOD", 1)
	}
	return lines
}

// observedDefinition returns a twin of the entry point, which fires its probes and records it. See capi/src/observe/observe.h.
func (f Function) observedDefinition() string {
	prototype := f.Prototype(f.observedName())
	f = f.named()
	call := f.Twin() + "(" + f.Arguments() + ")"
	lines := []string{
		probe(f.Name+"__entry", f.ProbeArguments()),
		fmt.Sprintf("BEGIN(%s, TRACE_%s, %s, %s, %t)", f.Name, categoryNames()[f.Category()], f.target("target_of"), f.bytes(), f.mayBeShort()),
	}
	if f.isQuery() {
		lines[1] = "BEGIN_QUERY(" + f.Name + ")"
	}
	if body := f.checkedBody(); body != "" {
		lines, call = append(lines, f.description()), "!OBSERVERS.check ? "+call+" : "+map[bool]string{true: "(void)"}[f.Result == "void"]+body
	}
	var results []Param
	if f.ProbeResult() {
		results = []Param{{f.Result, "result"}}
	}
	switch {
	case !f.Returns():
		lines = append(lines, "(void)recorded", call)
	case f.Result == "void":
		lines = append(lines, call, "END()", probe(f.Name+"__return", nil))
	default:
		lines = append(lines, Param{f.Result, "result"}.String()+" = "+call, "END()", probe(f.Name+"__return", results), "return result")
	}
	return "\n" + prototype + " {\n    " + strings.Join(lines, ";\n    ") + ";\n}\n"
}

// queries only ask, and neither communicate nor wait. Programs make them in their inner loops, where they would swamp a trace.
var queries = strings.Fields(`my_pe n_pes num_pes pe_accessible addr_accessible ptr info_get_version info_get_name query_initialized query_thread
	team_my_pe team_n_pes team_get_config team_translate_pe team_ptr ctx_get_team`)

func (f Function) isQuery() bool { return slices.Contains(queries, f.Op) }

func probe(name string, arguments []Param) string {
	var layout, words []string
	for i, p := range arguments {
		size, value := "8", p.Name
		if p.Type == cFloat.C || p.Type == cDouble.C {
			value = "BITS(" + value + ")"
		} else if isSigned(p.Type) {
			size = "-8"
		}
		layout, words = append(layout, fmt.Sprintf("%s@%%%d", size, i)), append(words, "WORD("+value+")")
	}
	return fmt.Sprintf("PROBE(%s)", strings.Join(append([]string{name, `"` + strings.Join(layout, " ") + `"`}, words...), ", "))
}

func isSigned(cType string) bool {
	return slices.ContainsFunc(narrowRMA, func(t Type) bool {
		return t.C == cType && (strings.HasPrefix(t.Core, "INT") || t == cChar)
	})
}

// categoryNames lists the categories in order, as constants spell them.
func categoryNames() (names []string) {
	for c := event.Put; c <= event.Setup; c++ {
		names = append(names, strings.ToUpper(c.String()))
	}
	return names
}

// Category returns the kind of the function's events in a trace.
func (f Function) Category() event.Category {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.Op, word) })
	}
	switch f.Topic {
	case "memory":
		return event.Memory
	case "atomic":
		return event.Atomic
	case "wait":
		return event.Wait
	case "lock":
		return event.Lock
	case "setup", "cache":
		return event.Setup
	}
	switch {
	case has("barrier", "sync", "fence", "quiet"):
		return event.Sync
	case f.Topic == "collective":
		return event.Collective
	case f.Topic == "team" || f.Topic == "context":
		return event.Team
	case has("wait", "signal_fetch"): // which polls, as a test does
		return event.Wait
	case has("put") || f.Op == "p":
		return event.Put
	case f.Topic == "signal":
		return event.Atomic
	}
	return event.Get
}

func (f Function) takes(name string) bool {
	return slices.ContainsFunc(f.Params, func(p Param) bool { return p.Name == name })
}

// target returns the C expression for the world rank that the function acts on, by way of a function of the context and the PE.
func (f Function) target(translate string) string {
	switch {
	case f.Category() > event.Atomic || !f.takes("pe"):
		return "TRACE_NONE"
	case f.Ctx:
		return translate + "(ctx, pe)"
	}
	return translate + "(SHMEM_CTX_DEFAULT, pe)"
}

// bytes returns the C expression for the bytes that the function moves, or gives to a collective.
func (f Function) bytes() string {
	if f.Category() > event.Atomic && f.Category() != event.Collective {
		return "TRACE_NONE"
	}
	factors := []string{f.elementSize()}
	for _, count := range []string{"nelems", "nreduce", "bsize", "nblocks"} {
		if f.takes(count) {
			factors = append(factors, count)
		}
	}
	if strings.HasPrefix(f.Op, "alltoall") && f.takes("team") {
		factors = append(factors, "members_of(team)")
	} else if strings.HasPrefix(f.Op, "alltoall") {
		factors = append(factors, "PE_size")
	}
	return strings.Join(factors, " * ")
}
