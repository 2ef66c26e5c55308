#include "check/sheets.h"

#include <sys/mman.h>

/* The sites of one loop use the same word of their sheets. Processors confuse words that lie whole pages apart, so sheets have gaps. */
enum { BLOCK_WORDS = (1 << 17) - 8, STAGGER = 8 };

/* It is not from malloc, as the program's own may have led here. */
struct sheet_block {
    struct sheet_block *next;
    _Alignas(64) uint64_t words[BLOCK_WORDS];
};

uint64_t *take_sheet(struct sheets *s, size_t words) {
    if (!s->current || s->taken + words + STAGGER > BLOCK_WORDS) {
        struct sheet_block **next = s->current ? &s->current->next : &s->first;
        if (!*next) {
            void *block = mmap(NULL, sizeof **next, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (block == MAP_FAILED) return NULL;
            *next = block;
        }
        s->current = *next, s->taken = 0;
    }
    uint64_t *sheet = s->current->words + s->taken;
    s->taken += words + STAGGER;
    return sheet;
}
