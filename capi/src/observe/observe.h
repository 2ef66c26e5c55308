/* Calls that are observed, by a trace or by a tool that has attached to a probe.
 *
 * An entry point makes one test. If anyone observes, it goes to a twin of its
 * own, which fires the probes and records the call around a second entry. */
#ifndef FARSIDE_OBSERVE_H
#define FARSIDE_OBSERVE_H

#include "base/state.h"
#include "observe/call_name.h"

#pragma GCC visibility push(hidden)

/* Lets this thread's next entry through. */
extern THREAD_LOCAL bool has_pass;

/* A profiler needs no more than that the program's calls are not inlined. */
#define NEED_TWINS ((struct shmemx_state){.gate.parts = {.probes = UINT16_MAX, .trace = UINT8_MAX, .check = 1}}.gate.word)
#define MUST_DIVERT() (UNLIKELY(__atomic_load_n(&DIRECT.gate.word, __ATOMIC_RELAXED) & NEED_TWINS) && (!has_pass || (has_pass = false)))

/* Name keeps what stands for the text in events, from the first call on. Returns whether end_call has anything to record. */
bool begin_call(uint32_t *name, const char *text, int category, int target, int64_t bytes);
void end_call(bool recorded);
/* Is begin_call, for a call that only probes see. */
bool begin_query(const char *text);

/* BEGIN and END enclose the second entry. */
#define BEGIN(function, category, target, bytes)                                                  \
    static uint32_t name_in_trace;                                                                \
    bool recorded = begin_call(&name_in_trace, #function, category, target, (int64_t)(bytes))
#define BEGIN_QUERY(function) bool recorded = begin_query(#function)
#define END() end_call(recorded)

/* These record calls as another language's. See exports/binding.h. */
void rename_next(struct call_name *);
void begin_whole(struct call_name *, int category, int target, int64_t bytes);
void end_whole(void);

/* These return TRACE_NONE or zero for arguments that the call itself will refuse. */
int target_of(shmem_ctx_t, int pe);
size_t members_of(shmem_team_t);

#pragma GCC visibility pop

#endif
