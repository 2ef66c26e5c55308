package gen

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A version of the standard is written as in SHMEMX_VERSION: 104 is OpenSHMEM 1.4.
type version int

const firstVersion, lastVersion version = 100, 106

// arrivals lists the operations that each version brought. Any other counts as the last version's.
var arrivals = map[version]*regexp.Regexp{
	100: anyOf(`start_pes my_pe n_pes num_pes \w+_accessible ptr shmalloc shfree shrealloc shmemalign fence quiet p g i?(put|get)(SIZE)?
		c?swap f?add f?inc barrier(_all)? (broadcast|f?collect)(SIZE)? \w+_to_all wait(_until)? \w+_lock \w+_inv udcflush\w*`),
	102: anyOf(`init finalize global_exit info_\w+ malloc free realloc align`),
	103: anyOf(`(put|get)(SIZE)?_nbi fetch set alltoalls?(SIZE)?`),
	104: anyOf(`init_thread query_thread calloc ctx_create ctx_destroy sync(_all)? test
		atomic_(fetch|set|swap|compare_swap|(fetch_)?(inc|add|and|or|xor))`),
	105: anyOf(`pcontrol malloc_with_hints team_(my_pe|n_pes|get_config|translate_pe|split_\w+|destroy|create_ctx|sync) ctx_get_team
		atomic_\w+_nbi put(SIZE)?_signal\w* signal_fetch signal_wait_until \w+_reduce (wait_until|test)_(all|any|some)\w*`),
}

func anyOf(patterns string) *regexp.Regexp {
	return regexp.MustCompile("^(" + strings.Join(strings.Fields(patterns), "|") + ")$")
}

// firstTypes are the named types that the standard had before 1.4.
var firstTypes = append(slices.Clone(oldArithmetic), cChar)

// since returns the first version with the function's name. An extension counts as old as its operation and type allow.
func (f Function) since() version {
	v := lastVersion
	for arrival, operations := range arrivals {
		if operations.MatchString(f.Op) {
			v = min(v, arrival)
		}
	}
	switch t := f.Type; {
	case f.takes("team"):
		return max(v, 105)
	case f.Ctx, t.Name != "" && t.Size == "" && !slices.Contains(firstTypes, t):
		return max(v, 104)
	case t.Name == "8", t.Name == "16", t == cChar && (f.Op == "iput" || f.Op == "iget"):
		return max(v, 103)
	case t == cChar && (f.Op == "p" || f.Op == "g"):
		return 101
	}
	return v
}

// since returns the first version in which the generic name can stand for f.
func (g Generic) since(f Function) version {
	if g.Name == "shmem_wait_until" {
		return max(f.since(), 104)
	}
	return max(f.since(), 103)
}

// in returns the generic name with the choices that it has in a version.
func (g Generic) in(v version) Generic {
	isLater := func(f Function) bool { return g.since(f) > v }
	return Generic{g.Name, slices.DeleteFunc(slices.Clone(g.Plain), isLater), slices.DeleteFunc(slices.Clone(g.OnCtx), isLater)}
}

// A span is the versions that see some lines of a header.
type span struct{ first, last version }

// guarded gathers the lines of a header by the versions that see them.
type guarded map[span]string

func (g guarded) add(since version, lines string) { g[span{since, lastVersion}] += lines }

// String returns the lines, each group under its condition.
func (g guarded) String() string {
	var out strings.Builder
	for _, s := range slices.SortedFunc(maps.Keys(g), span.compare) {
		switch {
		case g[s] == "" || s == span{firstVersion, lastVersion}:
			out.WriteString(g[s])
		case s.last == lastVersion:
			fmt.Fprintf(&out, "#if SHMEMX_VERSION >= %d\n%s#endif\n", s.first, g[s])
		default:
			fmt.Fprintf(&out, "#if SHMEMX_VERSION >= %d && SHMEMX_VERSION <= %d\n%s#endif\n", s.first, s.last, g[s])
		}
	}
	return out.String()
}

func (s span) compare(other span) int {
	return slices.Compare([]version{s.first, s.last}, []version{other.first, other.last})
}

// minorVersions defines SHMEM_MINOR_VERSION as a plain number, since programs make a string of it.
func minorVersions() string {
	var out strings.Builder
	directive := "if"
	for v := lastVersion; v >= firstVersion; v-- {
		fmt.Fprintf(&out, "#%s SHMEMX_VERSION == %d\n#define SHMEM_MINOR_VERSION %d\n", directive, v, v-firstVersion)
		directive = "elif"
	}
	fmt.Fprintf(&out, "#else\n#error \"SHMEMX_VERSION must be from %d to %d: 104 means OpenSHMEM 1.4\"\n#endif", firstVersion, lastVersion)
	return out.String()
}
