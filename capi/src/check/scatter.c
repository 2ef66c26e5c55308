#include "check/scatter.h"

#include "memory/heap.h"
#include "memory/segments.h"

enum { THIN_PATCHES_BEFORE_LIST = 8 };

void count_patch(struct log *log, const struct patch *p, uintptr_t accessor, uintptr_t code, uintptr_t address, size_t size, int kind) {
    struct scatters *s = &log->gathering.scatters;
    unsigned i = scatter_index(accessor);
    struct scatter *list = &s->all[i];
    if (!(s->used >> i & 1)) s->used |= (uint64_t)1 << i, list->accessor = accessor, list->thin_patches = 0, list->latest = p;
    if (list->accessor != accessor || list->thin_patches == THIN_PATCHES_BEFORE_LIST) return;
    list->thin_patches += !list->latest->sheet && list->latest->end - list->latest->start == size;
    list->latest = p;
    if (list->thin_patches < THIN_PATCHES_BEFORE_LIST) return;
    const struct shmemx_window *w = find_global(address) ?: find_block(address);
    if (!w || w->end - w->start < size) return;
    find_site(log, code, NULL, &list->site);
    list->kind = (uint8_t)kind, list->size = (uint32_t)size, list->to_ref = w->to_ref;
    list->start = w->start, list->span = w->end - w->start - size + 1;
}

void close_scatters(struct log *log) {
    struct scatters *s = &log->gathering.scatters;
    for (; s->used; s->used &= s->used - 1) {
        int i = __builtin_ctzll(s->used);
        struct scatter *list = &s->all[i];
        list->span = 0;
        if (list->count == 0) continue;
        uint32_t site = number_of(log, &list->site);
        note(log, (struct record){.kind = CHECK_SCATTER, .flags = CHECK_GATHERED, .size = list->count});
        note_words(log, s->refs[i], list->count);
        note(log, (struct record){.kind = list->kind, .flags = CHECK_GATHERED, .size = list->size, .site = site, .target = job.info.rank});
        list->count = 0;
    }
}
