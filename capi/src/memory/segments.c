#include "memory/segments.h"

#include <link.h>
#include <unistd.h>

struct segment variables[MAX_SEGMENTS], relocated[MAX_SEGMENTS];
static struct segment constants[MAX_SEGMENTS];
int variable_count, relocated_count;
static int constant_count;
size_t page_size, variables_size, block_size;
struct executable executable;
const bool *same_executable;
uintptr_t image_start = UINTPTR_MAX, image_end;

static void add_segment(struct segment *list, int *count, uintptr_t start, uintptr_t zero_from, uintptr_t end) {
    if (start >= end || *count == MAX_SEGMENTS) return;
    uintptr_t first_page = start & -page_size;
    list[(*count)++] = (struct segment){.start = start, .size = end - start, .zero_from = zero_from,
                                        .pages = (char *)first_page, .pages_size = (end - first_page + page_size - 1) & -page_size};
}

static int list_segments(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    executable = (struct executable){object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum};
    const ElfW(Phdr) *headers = object->dlpi_phdr, *end = headers + object->dlpi_phnum;
    uintptr_t sealed_start = 0, sealed_end = 0; /* made read-only after relocation */
    for (const ElfW(Phdr) *h = headers; h < end; h++)
        if (h->p_type == PT_GNU_RELRO) sealed_start = object->dlpi_addr + h->p_vaddr, sealed_end = sealed_start + h->p_memsz;
    for (const ElfW(Phdr) *h = headers; h < end; h++) {
        uintptr_t start = object->dlpi_addr + h->p_vaddr, zero_from = start + h->p_filesz, stop = start + h->p_memsz;
        if (h->p_type != PT_LOAD) continue;
        if (start < image_start) image_start = start;
        if (stop > image_end) image_end = stop;
        if (!(h->p_flags & PF_W)) {
            add_segment(constants, &constant_count, start, stop, stop);
        } else if (sealed_start < stop && start < sealed_end) {
            add_segment(relocated, &relocated_count, start, zero_from, sealed_end < stop ? sealed_end : stop);
            add_segment(variables, &variable_count, sealed_end, zero_from, stop);
        } else {
            add_segment(variables, &variable_count, start, zero_from, stop);
        }
    }
    return 1; /* the executable comes first, and the rest are libraries */
}

/* Gives the segments their places in the block from offset on, and returns where they end. */
static size_t lay_out(struct segment *list, int count, size_t offset) {
    for (struct segment *s = list; s < list + count; s++) {
        s->offset = offset;
        offset += s->pages_size;
    }
    return offset;
}

void find_segments(void) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    dl_iterate_phdr(list_segments, NULL);
    variables_size = lay_out(variables, variable_count, 0);
    block_size = lay_out(relocated, relocated_count, variables_size);
}

static const struct segment *segment_of(const struct segment *list, int count, uintptr_t address) {
    for (const struct segment *s = list; s < list + count; s++)
        if (address - s->start < s->size) return s;
    return NULL;
}

static const struct shmemx_window *window_of(const struct segment *s) { return s ? &s->window : NULL; }

const struct shmemx_window *find_global(uintptr_t address) { return window_of(segment_of(variables, variable_count, address)); }

const struct shmemx_window *find_relocated(uintptr_t address) { return window_of(segment_of(relocated, relocated_count, address)); }

size_t constant_bytes(uintptr_t address) {
    const struct segment *s = segment_of(constants, constant_count, address);
    return s ? s->size - (address - s->start) : 0;
}
