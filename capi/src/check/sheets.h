/* The memory of a thread's sheets, which are all given back at once. */
#ifndef FARSIDE_SHEETS_H
#define FARSIDE_SHEETS_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct sheets {
    struct sheet_block *first, *current;
    size_t taken; /* words of the current block */
};

/* Returns so many words that are zero, or NULL if there is no memory. */
uint64_t *take_sheet(struct sheets *, size_t words);
/* The caller has zeroed them again. */
static inline void return_sheets(struct sheets *s) { s->current = NULL; }

#pragma GCC visibility pop

#endif
