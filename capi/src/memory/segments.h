/* The segments of the program's executable. */
#ifndef FARSIDE_SEGMENTS_H
#define FARSIDE_SEGMENTS_H

#include "base/bridge.h"
#include "base/compiler.h"
#include "base/state.h"

#pragma GCC visibility push(hidden)

enum { MAX_SEGMENTS = 16 };

struct segment {
    uintptr_t start;
    size_t size;
    uintptr_t zero_from; /* the rest is bss */
    char *pages;         /* the whole pages that hold it */
    size_t pages_size;
    size_t offset; /* of those pages in the block of globals, where the variables come first */
    struct shmemx_window window;
    void *snapshot; /* while a fork is under way */
};

extern struct segment variables[MAX_SEGMENTS];
/* Constants that hold addresses, which the loader fills in and then makes
 * read-only. They differ between PEs, so peers read a copy in the block. */
extern struct segment relocated[MAX_SEGMENTS];
extern int variable_count, relocated_count;
extern size_t page_size, variables_size, block_size;
extern struct executable executable;

/* Fills those in. */
void find_segments(void);

/* From the start of the executable's first segment to the end of its last. */
extern uintptr_t image_start, image_end;
INLINE bool is_in_image(uintptr_t address) { return address >= image_start && address < image_end; }

const struct shmemx_window *find_global(uintptr_t address);
/* Finds a constant that the loader has written to. */
const struct shmemx_window *find_relocated(uintptr_t address);
/* Returns how many bytes of the program's other constants start at address. */
size_t constant_bytes(uintptr_t address);

/* Says for each PE whether it runs this PE's executable. It is NULL if all do. */
extern const bool *same_executable;
INLINE bool runs_same_executable(int pe) { return !same_executable || same_executable[pe]; }

#pragma GCC visibility pop

#endif
