/* USDT probes: a no-op instruction, and an ELF note that tells tools where it
 * and its arguments are. The note is version 3 of SystemTap's format. */
#ifndef FARSIDE_PROBE_H
#define FARSIDE_PROBE_H

#include "base/state.h"

#define QUOTED(text) #text
#define EXPANDED(text) QUOTED(text)
#define SEMAPHORE EXPANDED(states + SHMEMX_LAYOUT * SHMEMX_STATE_SIZE + 4)
_Static_assert(offsetof(struct shmemx_state, gate.parts.probes) == 4, "SEMAPHORE names it");

/* Layout has "8@%N" for each unsigned WORD that follows, and "-8@%N" for each signed one. */
#define PROBE(name, layout, ...)                                                                  \
    __asm__ volatile("1: nop\n"                                                                   \
                     ".pushsection .note.stapsdt, \"\", %%note\n"                                 \
                     ".balign 4\n"                                                                \
                     ".4byte 8, 3f - 2f, 3\n"                                                     \
                     ".asciz \"stapsdt\"\n"                                                       \
                     "2: .8byte 1b, probe_base, " SEMAPHORE "\n"                                  \
                     ".asciz \"farside\", \"" #name "\", \"" layout "\"\n"                        \
                     "3: .balign 4\n"                                                             \
                     ".popsection"                                                                \
                     :                                                                            \
                     : __VA_ARGS__                                                                \
                     : "memory")

#define WORD(value) "r"((uint64_t)(value))

#endif
