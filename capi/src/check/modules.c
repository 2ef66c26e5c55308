#include "check/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "crossing/entry.h"

struct module {
    uintptr_t address, base, start, end;
    const char *name; /* empty for the executable */
    int skipped;      /* how many find_nth_module passes over */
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

static int find_named_module(struct dl_phdr_info *info, size_t size, void *wanted) {
    return strstr(info->dlpi_name, ((struct module *)wanted)->name) && (find_module(info, size, wanted), true);
}

/* One that was built with --check has annotations of its own. */
bool has_unchecked_library(const char *name) {
    struct module m = {.name = name};
    void *library = dl_iterate_phdr(find_named_module, &m) ? dlopen(m.name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return false;
    uintptr_t annotation = (uintptr_t)dlsym(library, "__tsan_acquire");
    dlclose(library);
    return annotation < m.start || annotation >= m.end;
}

static void tell_of(const struct module *m) {
    char *path = realpath(*m->name ? m->name : "/proc/self/exe", NULL);
    if (path) CORE(add_check_module(path, m->base, m->start, m->end));
    free(path);
}

void note_module(struct modules *told, uintptr_t address) {
    for (const struct range *known = told->ranges; known < told->ranges + REMEMBERED_MODULES; known++)
        if (address >= known->start && address < known->end) return;
    struct module m = {.address = address};
    if (!dl_iterate_phdr(find_module, &m)) return;
    told->ranges[told->count++ % REMEMBERED_MODULES] = (struct range){m.start, m.end};
    tell_of(&m);
}

/* The loader's lock must not be held in the core, so each look finds one module. */
static int find_nth_module(struct dl_phdr_info *info, size_t size, void *wanted) {
    struct module *m = wanted;
    return m->skipped-- == 0 && (find_module(info, size, m), true);
}

void note_all_modules(void) {
    struct module m = {0};
    for (int n = 0; m.skipped = n, dl_iterate_phdr(find_nth_module, &m); n++) tell_of(&m);
}
