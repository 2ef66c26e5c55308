package gen

import (
	"slices"
	"strings"
)

// table lists the interface in the standard's order. Each topic becomes one C file.
var table = []struct {
	name     string
	families []family
}{
	{"setup", setup},
	{"memory", memory},
	{"team", teams},
	{"context", contexts},
	{"rma", rma()},
	{"atomic", atomics()},
	{"signal", signals()},
	{"collective", collectives()},
	{"wait", waits()},
	{"lock", locks},
	{"cache", caches},
}

var setup = []family{
	{Op: "init", Body: "init(call, SHMEM_THREAD_MULTIPLE, NULL)"},
	{Op: "init_thread", Result: "int", Params: "int requested, int *provided", Body: "init(call, requested, provided)"},
	{Op: "start_pes", Prefix: bare, Params: "int npes", Body: "start_once(call)"},
	{Op: "finalize", Body: "finalize(call)"},
	{Op: "global_exit", Params: "int status", Body: "global_exit(call, status)"},
	{Op: "my_pe", Result: "int", Body: "own_number(call, &job.info.rank)", Inline: "rank"},
	{Op: "my_pe", Prefix: "_", Result: "int", Body: "own_number(call, &job.info.rank)", Inline: "rank"},
	{Op: "n_pes", Result: "int", Body: "own_number(call, &job.info.size)", Inline: "size"},
	{Op: "num_pes", Prefix: "_", Result: "int", Body: "own_number(call, &job.info.size)", Inline: "size"},
	{Op: "pe_accessible", Result: "int", Params: "int pe", Body: "pe_accessible(call, pe)"},
	{Op: "addr_accessible", Result: "int", Params: "const void *addr, int pe", Body: "address_accessible(call, addr, pe)"},
	{Op: "ptr", Result: "void *", Params: "const void *dest, int pe", Body: "pointer_on(call, dest, pe)"},
	{Op: "info_get_version", Params: "int *major, int *minor", Body: "get_version(call, major, minor)"},
	{Op: "info_get_name", Params: "char *name", Body: "get_name(call, name)"},
	{Op: "query_initialized", Params: "int *initialized", Body: "query_initialized(call, initialized)"},
	{Op: "query_thread", Params: "int *provided", Body: "query_thread(call, provided)"},
	{Op: "pcontrol", Params: "int level, ...", Body: "(void)call"},
}

var memory = slices.Concat(
	withOldName("shmalloc", family{Op: "malloc", Result: "void *", Params: "size_t size", Body: "allocate(call, 1, size, 0, false)"}),
	withOldName("shfree", family{Op: "free", Params: "void *ptr", Body: "release(call, ptr)"}),
	withOldName("shrealloc", family{Op: "realloc", Result: "void *", Params: "void *ptr, size_t size", Body: "reallocate(call, ptr, size)"}),
	withOldName("shmemalign", family{Op: "align", Result: "void *", Params: "size_t alignment, size_t size", Body: "allocate_aligned(call, alignment, size)"}),
	[]family{
		{Op: "malloc_with_hints", Result: "void *", Params: "size_t size, long hints", Body: "allocate(call, 1, size, 0, false)"},
		{Op: "calloc", Result: "void *", Params: "size_t count, size_t size", Body: "allocate(call, count, size, 0, true)"},
	},
)

func withOldName(name string, f family) []family {
	old := f
	old.Op, old.Prefix = name, bare
	return []family{f, old}
}

var teams = []family{
	{Op: "team_my_pe", Result: "int", Params: "shmem_team_t team", Body: "team_my_pe(call, team)"},
	{Op: "team_n_pes", Result: "int", Params: "shmem_team_t team", Body: "team_n_pes(call, team)"},
	{
		Op: "team_get_config", Result: "int", Params: "shmem_team_t team, long config_mask, shmem_team_config_t *config",
		Body: "team_get_config(call, team, config_mask, config)",
	},
	{
		Op: "team_translate_pe", Result: "int", Params: "shmem_team_t src_team, int src_pe, shmem_team_t dest_team",
		Body: "team_translate(call, src_team, src_pe, dest_team)",
	},
	{Op: "team_ptr", Result: "void *", Params: "shmem_team_t team, const void *dest, int pe", Body: "team_pointer(call, team, dest, pe)"},
	{
		Op: "team_split_strided", Result: "int",
		Params: "shmem_team_t parent_team, int start, int stride, int size, const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team",
		Body:   "split_strided(call, parent_team, start, stride, size, config, config_mask, new_team)",
	},
	{
		Op: "team_split_2d", Result: "int",
		Params: "shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team, " +
			"const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team",
		Body: "split_2d(call, parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, yaxis_mask, yaxis_team)",
	},
	{Op: "team_destroy", Params: "shmem_team_t team", Body: "team_destroy(call, team)"},
}

var contexts = []family{
	{Op: "ctx_create", Result: "int", Params: "long options, shmem_ctx_t *ctx", Body: "context_create(call, SHMEM_TEAM_WORLD, ctx)"},
	{Op: "team_create_ctx", Result: "int", Params: "shmem_team_t team, long options, shmem_ctx_t *ctx", Body: "context_create(call, team, ctx)"},
	{Op: "ctx_destroy", Params: "shmem_ctx_t ctx", Body: "context_destroy(call, ctx)"},
	{Op: "ctx_get_team", Result: "int", Params: "shmem_ctx_t ctx, shmem_team_t *team", Body: "context_get_team(call, ctx, team)"},
	{
		Op: "ctx_session_start", Params: "shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask",
		Body: "context_session(call, ctx)",
	},
	{Op: "ctx_session_stop", Params: "shmem_ctx_t ctx", Body: "context_session(call, ctx)"},
	{Op: "fence", Ctx: true, Body: "fence(call, ctx)", Inline: "shmemx_has_fenced(CONTEXT)"},
	{Op: "quiet", Ctx: true, Body: "quiet(call, ctx)", Inline: "shmemx_has_quieted(CONTEXT)"},
	{Op: "pe_quiet", Ctx: true, Params: "const int *target_pes, size_t npes", Body: "quiet_on(call, ctx, target_pes, npes)"},
}

const transferParams = "TYPE *dest, const TYPE *source, "

// typedAndSized returns a family for the standard types, and its untyped twin.
func typedAndSized(op, suffix string, sized []Type, params, body string) []family {
	return []family{
		{Op: op + suffix, Types: rmaTypes, Ctx: true, Params: transferParams + params, Body: body},
		{Op: op + "SIZE" + suffix, Types: sized, Ctx: true, Params: transferParams + params, Body: body},
	}
}

// inlined returns the families with what shmem.h tries for them.
func inlined(attempt string, families ...family) []family {
	for i := range families {
		families[i].Inline = attempt
	}
	return families
}

func rma() []family {
	wide := []Type{cLongDouble}
	all := slices.Concat(inlined("shmemx_has_put(CONTEXT, dest, &value, 1, WIDTH, pe)",
		family{Op: "p", Types: narrowRMA, Ctx: true, Params: "TYPE *dest, TYPE value, int pe", Body: "put_bits(call, ctx, dest, BITS(value), pe)"},
		family{Op: "p", Types: wide, Ctx: true, Params: "TYPE *dest, TYPE value, int pe", Body: "put(dest, &value, 1, pe, call, ctx)"},
	), inlined("shmemx_has_got(CONTEXT, &result, source, 1, WIDTH, pe)",
		family{Op: "g", Types: narrowRMA, Ctx: true, Result: "TYPE", Params: "const TYPE *source, int pe", Body: "VALUE(TYPE, get_bits(call, ctx, source, pe))"},
		family{Op: "g", Types: wide, Ctx: true, Result: "TYPE", Params: "const TYPE *source, int pe", Body: "get_long_double(call, ctx, source, pe)"},
	))
	for _, op := range []string{"put", "get"} {
		small := "shmemx_has_" + strings.Replace(op, "get", "got", 1) + "(CONTEXT, dest, source, nelems, WIDTH, pe)"
		all = slices.Concat(all,
			inlined(small, typedAndSized(op, "", sizesOrMem, "size_t nelems, int pe", op+"(dest, source, nelems, pe, call, ctx)")...),
			inlined(small, typedAndSized(op, "_nbi", sizesOrMem, "size_t nelems, int pe", op+"_later(dest, source, nelems, pe, call, ctx)")...),
			typedAndSized("i"+op, "", sizes, "ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe",
				op+"_strided(call, ctx, dest, source, (struct strides){dst, sst, 1, nelems}, pe)"),
			typedAndSized("ib"+op, "", sizes, "ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe",
				op+"_strided(call, ctx, dest, source, (struct strides){dst, sst, bsize, nblocks}, pe)"),
		)
	}
	return all
}

// An amo is an atomic operation, under its current and its deprecated names.
type amo struct {
	fetching, oldFetching string
	updating, oldUpdating string
	types, oldTypes       []Type
	params                string
	op, operand, expected string
}

var amos = []amo{
	{"fetch", "fetch", "", "", extendedAMO, oldExtendedAMO, "const TYPE *source", "LOAD", "0", "0"},
	{"swap", "swap", "set", "set", extendedAMO, oldExtendedAMO, "TYPE *dest, TYPE value", "SWAP", "BITS(value)", "0"},
	{"compare_swap", "cswap", "", "", amoTypes, oldAMO, "TYPE *dest, TYPE cond, TYPE value", "COMPARE_SWAP", "BITS(value)", "BITS(cond)"},
	{"fetch_inc", "finc", "inc", "inc", amoTypes, oldAMO, "TYPE *dest", "ADD", "1", "0"},
	{"fetch_add", "fadd", "add", "add", amoTypes, oldAMO, "TYPE *dest, TYPE value", "ADD", "BITS(value)", "0"},
	{"fetch_and", "", "and", "", bitwiseAMO, nil, "TYPE *dest, TYPE value", "AND", "BITS(value)", "0"},
	{"fetch_or", "", "or", "", bitwiseAMO, nil, "TYPE *dest, TYPE value", "OR", "BITS(value)", "0"},
	{"fetch_xor", "", "xor", "", bitwiseAMO, nil, "TYPE *dest, TYPE value", "XOR", "BITS(value)", "0"},
}

func atomics() (all []family) {
	add := func(f family, name, oldName string, a amo) {
		if name != "" {
			f.Op, f.Types, f.Ctx = "atomic_"+name, a.types, true
			all = append(all, f)
			if a.oldTypes == nil && !strings.HasSuffix(name, "_nbi") { // Open MPI has the bitwise ones on signed types too
				more := f
				more.Types, more.Borrowed = oldAMO, true
				all = append(all, more)
			}
		}
		if oldName != "" {
			f.Op, f.Types, f.Ctx, f.Body = oldName, a.oldTypes, false, strings.Replace(f.Body, "ctx", "SHMEM_CTX_DEFAULT", 1)
			// SOS has the old names on all types of the current ones.
			more := f
			more.Types = slices.DeleteFunc(slices.Clone(a.types), func(t Type) bool { return slices.Contains(a.oldTypes, t) })
			more.Borrowed = true
			all = append(all, f, more)
		}
	}
	for _, a := range amos {
		params, address := a.params+", int pe", "dest"
		if a.op == "LOAD" {
			address = "source"
		}
		operation := address + ", ATOMIC_" + a.op + ", " + a.operand
		operands := operation + ", " + a.expected + ", pe)"
		pointerTo := strings.NewReplacer("BITS(", "&", ")", "", "1", "0").Replace
		what := address + ", WIDTH, SHMEMX_" + a.op + ", " + pointerTo(a.operand)
		fetches := func(result string) string {
			return "shmemx_has_fetched(CONTEXT, " + result + ", " + what + ", " + pointerTo(a.expected) + ", pe)"
		}
		add(family{Result: "TYPE", Params: params, Body: "VALUE(TYPE, fetch(call, ctx, " + operands + ")", Inline: fetches("&result")}, a.fetching, a.oldFetching, a)
		add(family{Params: "TYPE *fetch, " + params, Body: "fetch_later(call, ctx, fetch, " + operands, Inline: fetches("fetch")}, a.fetching+"_nbi", "", a)
		add(family{Params: params, Body: "update(call, ctx, " + operation + ", pe)", Inline: "shmemx_has_updated(CONTEXT, " + what + ", pe)"}, a.updating, a.oldUpdating, a)
	}
	return all
}

func signals() []family {
	const (
		params = "size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe"
		body   = "put_signal(call, ctx, dest, source, nelems, sig_addr, signal, sig_op, pe, "
		update = "uint64_t *sig_addr, uint64_t signal, int pe"
	)
	word := []Type{{C: "uint64_t", Core: "UINT64"}}
	return slices.Concat(
		typedAndSized("put", "_signal", sizesOrMem, params, body+"NOW)"),
		typedAndSized("put", "_signal_nbi", sizesOrMem, params, body+"LATER)"),
		[]family{
			{
				Op: "signal_set", Types: word, Ctx: true, Params: update, Body: "update(call, ctx, sig_addr, ATOMIC_SWAP, signal, pe)",
				Inline: "shmemx_has_updated(CONTEXT, sig_addr, WIDTH, SHMEMX_SWAP, &signal, pe)",
			},
			{
				Op: "signal_add", Types: word, Ctx: true, Params: update, Body: "update(call, ctx, sig_addr, ATOMIC_ADD, signal, pe)",
				Inline: "shmemx_has_updated(CONTEXT, sig_addr, WIDTH, SHMEMX_ADD, &signal, pe)",
			},
			{
				Op: "signal_fetch", Types: word, Result: "uint64_t", Params: "const uint64_t *sig_addr", Body: "read_one(call, sig_addr)",
				Inline: "shmemx_has_read(CONTEXT, &result, sig_addr)",
			},
			{
				Op: "signal_wait_until", Types: word, Result: "uint64_t", Params: "uint64_t *sig_addr, int cmp, uint64_t cmp_value",
				Body: "wait_one(call, sig_addr, cmp, cmp_value)", Inline: "shmemx_has_waited(CONTEXT, &result, sig_addr, WIDTH, IS_SIGNED, cmp, cmp_value)",
			},
		},
	)
}

const (
	teamParam = "shmem_team_t team, "
	teamGroup = "group_of(call, team)"
	setParams = "int PE_start, int logPE_stride, int PE_size, "
	setGroup  = "active_set(call, PE_start, logPE_stride, PE_size, pSync)"
)

func collectives() []family {
	all := []family{
		{Op: "barrier_all", Body: "barrier(call, group_of(call, SHMEM_TEAM_WORLD), KIND_BARRIER)"},
		{Op: "barrier", Params: setParams + "long *pSync", Body: "barrier(call, " + setGroup + ", KIND_BARRIER)"},
		{Op: "sync_all", Body: "barrier(call, group_of(call, SHMEM_TEAM_WORLD), KIND_SYNC)"},
		{Op: "team_sync", Result: "int", Params: "shmem_team_t team", Body: "barrier(call, " + teamGroup + ", KIND_SYNC)"},
		{Op: "sync", Params: setParams + "long *pSync", Body: "barrier(call, " + setGroup + ", KIND_SYNC)"},
	}
	for _, c := range []struct{ op, function, params, arguments, onTeam, onSet string }{
		{"alltoall", "all_to_all", "size_t nelems", "nelems", "", ""},
		{"alltoalls", "all_to_all_strided", "ptrdiff_t dst, ptrdiff_t sst, size_t nelems", "dst, sst, nelems", "", ""},
		{"broadcast", "broadcast", "size_t nelems, int PE_root", "nelems, PE_root", ", FILL_ROOT", ", SKIP_ROOT"},
		{"collect", "collect", "size_t nelems", "nelems", "", ""},
		{"fcollect", "fixed_collect", "size_t nelems", "nelems", "", ""},
	} {
		params := transferParams + c.params
		on := func(group, more string) string {
			return c.function + "(call, " + group + ", dest, source, " + c.arguments + more + ")"
		}
		all = append(all,
			family{Op: c.op, Types: rmaTypes, Result: "int", Params: teamParam + params, Body: on(teamGroup, c.onTeam)},
			family{Op: c.op + "SIZE", Types: bytesOnly, Result: "int", Params: teamParam + params, Body: on(teamGroup, c.onTeam)},
			family{Op: c.op + "SIZE", Types: words, Params: params + ", " + setParams + "long *pSync", Body: on(setGroup, c.onSet)},
		)
	}
	for _, r := range []struct {
		op              string
		types, oldTypes []Type
	}{
		{"and", bitReduceTypes, oldIntegers}, {"or", bitReduceTypes, oldIntegers}, {"xor", bitReduceTypes, oldIntegers},
		{"max", rmaTypes, oldOrdered}, {"min", rmaTypes, oldOrdered},
		{"sum", arithmeticTypes, oldArithmetic}, {"prod", arithmeticTypes, oldArithmetic},
	} {
		operation := ", KIND_REDUCE, OP_" + strings.ToUpper(r.op) + ", dest, source, "
		all = append(all, family{
			Op: r.op + "_reduce", Types: r.types, Result: "int", Params: teamParam + transferParams + "size_t nreduce",
			Body: "reduce(call, " + teamGroup + operation + "nreduce)",
		}, family{
			Op: r.op + "_to_all", Types: r.oldTypes, Params: transferParams + "int nreduce, " + setParams + "TYPE *pWrk, long *pSync",
			Body: "reduce(call, " + setGroup + operation + "count_of(call, nreduce))",
		})
	}
	for _, scan := range [][2]string{{"sum_inscan", "INCLUSIVE"}, {"sum_exscan", "EXCLUSIVE"}} {
		all = append(all, family{
			Op: scan[0], Types: arithmeticTypes, Result: "int", Params: teamParam + transferParams + "size_t nelems",
			Body: "reduce(call, " + teamGroup + ", KIND_" + scan[1] + "_SCAN, OP_SUM, dest, source, nelems)",
		})
	}
	return all
}

func waits() []family {
	const (
		one       = "TYPE *ivar, int cmp, TYPE cmp_value"
		waitUntil = "wait_one(call, ivar, cmp, BITS(cmp_value))"
		condition = "ivar, WIDTH, IS_SIGNED, cmp, (uint64_t)cmp_value)"
		old       = "TYPE *ivar, TYPE cmp_value"
		oldWait   = "wait_one(call, ivar, SHMEM_CMP_NE, BITS(cmp_value))"
	)
	scalars, plainLong := slices.Concat(shorts, amoTypes), []Type{{C: cLong.C, Core: cLong.Core}}
	all := []family{
		{Op: "wait_until", Types: slices.Concat(scalars, plainLong), Params: one, Body: waitUntil, Inline: "shmemx_has_waited(CONTEXT, 0, " + condition},
		{Op: "wait", Types: slices.Concat(oldIntegers, plainLong), Params: old, Body: oldWait},
		{Op: "test", Types: scalars, Result: "int", Params: one, Body: "test_one(call, ivar, cmp, BITS(cmp_value))", Inline: "shmemx_has_tested(CONTEXT, &result, " + condition},
	}
	for _, how := range []struct{ op, patience, allResult string }{{"wait_until", "WAIT", ""}, {"test", "TEST", "int"}} {
		for _, which := range []struct{ name, result, param, argument string }{
			{"all", how.allResult, "", ""}, {"any", "size_t", "", ""}, {"some", "size_t", "size_t *indices, ", ", indices"},
		} {
			for _, values := range []struct{ suffix, param, fields string }{
				{"", "TYPE cmp_value", "BITS(cmp_value), NULL, false"}, {"_vector", "const TYPE *cmp_values", "0, cmp_values, true"},
			} {
				f := family{
					Op: how.op + "_" + which.name + values.suffix, Types: amoTypes, Result: which.result,
					Params: "TYPE *ivars, size_t nelems, " + which.param + "const int *status, int cmp, " + values.param,
					Body: "match_" + which.name + "(call, " + how.patience +
						", (struct condition){ivars, nelems, status, cmp, " + values.fields + "}" + which.argument + ")",
				}
				// The standard lacks these, but programs use the generic forms on shorts.
				extra := f
				extra.Types, extra.Prefix = shorts, extension
				all = append(all, f, extra)
			}
		}
	}
	return all
}

var locks = []family{
	{Op: "set_lock", Params: "long *lock", Body: "set_lock(call, lock)"},
	{Op: "test_lock", Result: "int", Params: "long *lock", Body: "test_lock(call, lock)"},
	{Op: "clear_lock", Params: "long *lock", Body: "clear_lock(call, lock)"},
}

// OpenSHMEM 1.5 removed these. They have nothing to do, as caches are coherent.
var caches = []family{
	{Op: "clear_cache_inv", Borrowed: true, Body: "(void)call"},
	{Op: "set_cache_inv", Borrowed: true, Body: "(void)call"},
	{Op: "clear_cache_line_inv", Borrowed: true, Params: "void *dest", Body: "(void)call"},
	{Op: "set_cache_line_inv", Borrowed: true, Params: "void *dest", Body: "(void)call"},
	{Op: "udcflush", Borrowed: true, Body: "(void)call"},
	{Op: "udcflush_line", Borrowed: true, Params: "void *dest", Body: "(void)call"},
}
