package gen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/core/lock"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/tools/gen/toc"
)

// layoutHeader gives C the constants and structures that it shares with Go, taken from Go's own.
func layoutHeader() string {
	var out strings.Builder
	out.WriteString(cNotice + "#ifndef FARSIDE_LAYOUT_H\n#define FARSIDE_LAYOUT_H\n\n#include <stddef.h>\n#include <stdint.h>\n\n")
	fmt.Fprintf(&out, "#define LINK_VARIABLE %q\n\nenum {\n", job.LinkVariable)
	constant := func(name string, value any) { fmt.Fprintf(&out, "    %s = %d,\n", strings.ToUpper(name), value) }
	constant("HEAP_GRAIN", heap.Grain)
	constant("FAULT_AROUND", mem.FaultAround)
	constant("REF_OFFSET_BITS", heap.RefOffsetBits)
	constant("PE_INFO_SIZE", reflect.TypeFor[job.PEInfo]().Size())
	constant("PES_IN_HANDLERS", job.PEsInHandlers)
	constant("SLOW_YIELD_NANOSECONDS", wait.SlowYield)
	constant("YIELD_PAUSE_NANOSECONDS", wait.YieldPause)
	constant("LONGEST_HANDOVER_NANOSECONDS", wait.LongestHandover)
	constant("RUN_QUEUES", len(job.RunQueues{}))
	constant("FORKED_DESCRIPTORS", sys.ForkedDescriptors)
	constant("LOCK_SEATS", len(job.LockSeats{}))
	constant("LOCK_SEATS_APART", lock.SeatsApart)
	constant("OUTBOX_LARGEST", outbox.Largest)
	constant("OUTBOX_BIAS_FROM", outbox.BiasFrom)
	constant("RECORD_PUT_WORD", outbox.PutWord)
	constant("RECORD_PUT", outbox.Put)
	constant("RECORD_GET", outbox.Get)
	constant("RECORD_FIRST_ATOMIC", outbox.FirstAtomic)
	constant("RECORD_FETCHES", outbox.Fetches)
	constant("RECORD_OP_SHIFT", outbox.OpShift)
	constant("RECORD_PLACE_SHIFT", outbox.PlaceShift)
	constant("RECORD_HEADER_SIZE", outbox.HeaderSize)
	constant("RECORD_LENGTH_SIZE", outbox.LengthSize)
	constant("STAMP_FLAG_BITS", coll.StampFlagBits)
	constant("WHAT_SPELLING", coll.WhatSpelling)
	constant("WHAT_OP_SHIFT", coll.WhatOpShift)
	constant("WHAT_TYPE_SHIFT", coll.WhatTypeShift)
	constant("WHAT_WIDTH_SHIFT", coll.WhatWidthShift)
	constant("REDUNDANT_UP_TO", coll.RedundantUpTo)
	constant("GATE_OPEN", coll.GateOpen)
	constant("GATE_BUSY", coll.GateBusy)
	for _, kind := range []coll.Kind{coll.Init, coll.Barrier, coll.Sync, coll.Alloc, coll.Resize, coll.Free, coll.Broadcast, coll.Collect, coll.FixedCollect, coll.AllToAll, coll.Reduce, coll.InclusiveScan, coll.ExclusiveScan} {
		constant("KIND_"+toc.SnakeCase(kind.String()), kind)
	}
	for op := folds.And; op <= folds.Prod; op++ {
		constant("OP_"+op.String(), op)
	}
	for t := folds.Int8; t <= folds.Complex128; t++ {
		constant("TYPE_"+t.String(), t)
	}
	for op, name := range core.AtomicNames {
		constant("ATOMIC_"+name, op)
	}
	for number, name := range categoryNames() {
		constant("TRACE_"+name, number)
	}
	constant("TRACE_NONE", event.None)
	constant("SITE_FRAMES", site.MostFrames)
	constant("TALLY_SHORT_BYTES", tally.ShortBytes)
	constant("TALLY_TIMED_FIRST", tally.TimedFirst)
	constant("TALLY_GAP_SHARE", tally.GapShare)
	constant("TALLY_LONGEST_GAP", tally.LongestGap)
	for i, name := range record.KindNames {
		constant("CHECK_"+name, record.Load+record.Kind(i))
	}
	for i, name := range []string{"TICKETED", "PRIVATE", "LOCAL", "LATER", "FETCHES", "SILENT", "IGNORED", "GATHERED"} {
		constant("CHECK_"+name, record.Ticketed<<i)
	}
	constant("CHECK_SHARED_DOMAIN", record.SharedDomain)
	constant("CHECK_NO_FLAGS", record.NoFlags)
	constant("CHECK_CONTEXTS", record.Contexts)
	constant("CHECK_ALL_CONTEXTS", record.AllContexts)
	constant("CHECK_SIGNALS", record.Signals)
	constant("CHECK_PATH_LENGTH", record.PathLength)
	constant("CHECK_REGION_SIZE", record.RegionSize)
	constant("CHECK_SITES", record.Sites)
	constant("CHECK_LONGEST_SEGMENT", record.LongestSegment)
	constant("CHECK_SMALL_CALL_BYTES", record.SmallCallBytes)
	constant("CHECK_CALLS_BEFORE_GATHERING", record.CallsBeforeGathering)
	constant("CHECK_ACCESSES_BEFORE_STREAM", record.AccessesBeforeStream)
	constant("CHECK_ACCESSES_IN_STREAK", record.AccessesInStreak)
	constant("CHECK_STREAK", record.Streak)
	constant("CHECK_JUDGED_REPEATS", record.JudgedRepeats)
	constant("CHECK_JUMPS_BEFORE_SHEET", record.JumpsBeforeSheet)
	out.WriteString("};\n")
	for _, t := range slices.Concat(trace.SharedTypes(), tally.SharedTypes(), record.SharedTypes()) {
		out.WriteString(cStruct(t))
	}
	for _, t := range append(coll.SharedTypes(), reflect.TypeFor[job.RunQueue](), reflect.TypeFor[job.LockSeat](), reflect.TypeFor[lock.TicketWord](), reflect.TypeFor[outbox.HostRoute](), reflect.TypeFor[outbox.Landing](), reflect.TypeFor[outbox.Outbox]()) {
		out.WriteString(cStruct(t))
	}
	return out.String() + "\n#endif\n"
}

func cStruct(t reflect.Type) string {
	name := "struct " + toc.SnakeCase(t.Name())
	var fields, checks strings.Builder
	for f := range t.Fields() {
		field := toc.SnakeCase(f.Name)
		if field == "_" {
			field = fmt.Sprint("padding", f.Offset)
		}
		fmt.Fprintf(&fields, "    %s;\n", cDeclaration(f.Type, field))
		fmt.Fprintf(&checks, "offsetof(%s, %s) == %d &&\n               ", name, field, f.Offset)
	}
	return fmt.Sprintf("\n%s {\n%s};\n_Static_assert(%ssizeof(%s) == %d, \"as in Go\");\n", name, &fields, &checks, name, t.Size())
}

func cDeclaration(t reflect.Type, name string) string {
	switch {
	case t.Kind() == reflect.Array:
		return cDeclaration(t.Elem(), fmt.Sprintf("%s[%d]", name, t.Len()))
	case t.Kind() == reflect.Struct && t.PkgPath() != "sync/atomic":
		return "struct " + toc.SnakeCase(t.Name()) + " " + name
	default: // C only compares and copies these, so the sign does not matter
		return fmt.Sprintf("uint%d_t %s", 8*t.Size(), name)
	}
}
