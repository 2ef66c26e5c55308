/* Calls that are observed, by a trace, a profile or a tool that has attached to a probe.
 *
 * An entry point makes one test. If anyone observes, it goes to a twin of its
 * own, which fires the probes and records the call around a second entry.
 * On the way, a short call passes a counted twin, where it ends if a profile only has to count it, or a gathered one for --check. */
#ifndef FARSIDE_OBSERVE_H
#define FARSIDE_OBSERVE_H

#include "base/state.h"
#include "observe/counting.h"

#pragma GCC visibility push(hidden)

/* Lets this thread's next entry through. */
extern THREAD_LOCAL bool has_pass;

/* A profiler needs no more than that the program's calls are not inlined. */
#define NEED_TWINS ((struct shmemx_state){.gate.parts = {.probes = UINT16_MAX, .trace = UINT8_MAX, .check = 1}}.gate.word)
#define LACKS_PASS() (!has_pass || (has_pass = false))
#define MUST_DIVERT() (UNLIKELY(__atomic_load_n(&DIRECT.gate.word, __ATOMIC_RELAXED) & NEED_TWINS) && LACKS_PASS())

INLINE bool is_only_profiled(uint64_t gate) { return gate >> 32 == (struct shmemx_state){.gate.parts.trace = PROFILED}.gate.word >> 32; }
INLINE bool is_only_checked(uint64_t gate) { return gate >> 32 == (struct shmemx_state){.gate.parts.check = 1}.gate.word >> 32; }

/* That of the call which this thread has last diverted. */
extern THREAD_LOCAL struct origin origin;

/* Returns whether end_call has anything to record. A call may be short if it reaches BLOCKING before any wait. */
bool begin_call(const char *text, int category, int target, int64_t bytes, bool may_be_short);
void end_call(bool recorded);
/* Is begin_call, for a call that only probes see. */
bool begin_query(const char *text);

/* BEGIN and END enclose the second entry. */
#define BEGIN(function, category, target, bytes, may_be_short) bool recorded = begin_call(#function, category, target, (int64_t)(bytes), may_be_short)
#define BEGIN_QUERY(function) bool recorded = begin_query(#function)
#define END() end_call(recorded)

/* These record calls as another language's. See exports/binding.h. */
void rename_next(struct call_name *);
void begin_whole(struct call_name *, int category, int target, int64_t bytes);
void end_whole(void);
struct tally *credit_last(struct call_name *);

/* These return TRACE_NONE or zero for arguments that the call itself will refuse. */
int target_of(shmem_ctx_t, int pe);
size_t members_of(shmem_team_t);

#pragma GCC visibility pop

#endif
