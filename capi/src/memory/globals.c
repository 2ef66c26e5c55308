/* Symmetric globals. They get a block of the heap, and each PE of the host maps every other's file of globals over that PE's copy of it.
 *
 * A PE that has no such file, or one that a neighbour cannot open, moves its globals into the block instead. */
#include "memory/globals.h"

#include <errno.h>
#include <string.h>

#include "crossing/ending.h"
#include "crossing/entry.h"
#include "memory/heap.h"
#include "memory/move.h"

bool globals_are_offered, globals_are_symmetric;

static void open_windows(struct segment *list, int count, uint64_t block) {
    for (struct segment *s = list; s < list + count; s++) s->window = window_of_globals(s->start, s->size, block + s->offset + (s->start - (uintptr_t)s->pages));
}

void share_globals(call_t call) {
    lock_mapping();
    globals_are_offered = true;
    struct globals_file offered = globals_are_shared() ? globals_file : (struct globals_file){0};
    unlock_mapping();
    struct globals block = CORE(allocate_globals(call, executable, offered, block_size));
    same_executable = block.same_executable;
    size_t block_start = file_offset_of(block.ref);
    open_windows(variables, variable_count, block.ref);
    open_windows(relocated, relocated_count, block.ref);

    lock_mapping();
    int error = write_segments(relocated, relocated_count, job.info.heap_fd, block_start);
    if (!error && !block.file_is_mapped) error = move_globals(job.info.heap_fd, block_start);
    globals_are_symmetric = true;
    unlock_mapping();
    if (error == ECANCELED) abandon_call();
    if (error) fail(call, "cannot make %zu bytes of globals symmetric: %s", block_size, error == ENOENT ? "/proc does not show this process" : strerror(error));
}
