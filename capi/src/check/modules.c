#include "check/modules.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>

#include "crossing/entry.h"

struct module {
    uintptr_t address, base, start, end;
    const char *name; /* empty for the executable */
};

static int find_module(struct dl_phdr_info *info, size_t size, void *wanted) {
    struct module *m = wanted;
    (void)size;
    m->name = info->dlpi_name, m->base = info->dlpi_addr, m->start = UINTPTR_MAX, m->end = 0;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD) continue;
        if (m->start == UINTPTR_MAX) m->start = m->base + segment->p_vaddr;
        m->end = m->base + segment->p_vaddr + segment->p_memsz;
    }
    return m->address >= m->start && m->address < m->end;
}

struct range library_at(uintptr_t address) {
    struct module m = {.address = address};
    return dl_iterate_phdr(find_module, &m) && *m.name ? (struct range){m.start, m.end} : (struct range){0};
}

void note_module(struct modules *told, uintptr_t address) {
    for (const struct range *known = told->ranges; known < told->ranges + REMEMBERED_MODULES; known++)
        if (address >= known->start && address < known->end) return;
    struct module m = {.address = address};
    if (!dl_iterate_phdr(find_module, &m)) return;
    told->ranges[told->count++ % REMEMBERED_MODULES] = (struct range){m.start, m.end};
    char path[PATH_MAX]; /* not from malloc, as the program's own may have led here */
    if (realpath(*m.name ? m.name : "/proc/self/exe", path)) CORE(add_check_module(path, m.base, m.start, m.end));
}
