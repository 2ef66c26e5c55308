#include "observe/paths.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unwind.h>

#include "crossing/entry.h"

struct path *known_path(struct paths *paths, struct origin origin) {
    struct path **first = bucket_of(paths, origin);
    for (struct path **link = first, *path; (path = *link); link = &path->next) {
        if (!is_path_of(path, origin)) continue;
        if (link != first) *link = path->next, path->next = *first, *first = path;
        return path;
    }
    return NULL;
}

struct unwinding {
    struct path *path;
    int found;              /* callers */
    const uintptr_t *below; /* the stack pointer of the last frame, or NULL until the origin's has come */
};

static _Unwind_Reason_Code note_caller(struct _Unwind_Context *frame, void *unwinding) {
    struct unwinding *u = unwinding;
    uintptr_t code = _Unwind_GetIP(frame);
    const uintptr_t *stack = (const uintptr_t *)_Unwind_GetCFA(frame);
    if (!u->below) {
        if (code == u->path->origin.code && (uintptr_t)stack == u->path->origin.stack) u->below = stack;
        return _URC_NO_REASON;
    }
    enum { LARGEST_FRAME = 1 << 24 }; /* in words; a greater step leads to another stack */
    if (!code || (uintptr_t)(stack - u->below) > LARGEST_FRAME) return _URC_END_OF_STACK;
    /* On x86 it is the frame's last word. */
    const uintptr_t *slot = stack - 1;
    while (slot >= u->below && *slot != code) slot--;
    if (slot < u->below) return _URC_END_OF_STACK;
    u->path->callers[u->found].slot = slot, u->path->callers[u->found].code = code;
    u->below = stack;
    return ++u->found < CALLERS ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Returns how many of the path's return addresses it has described. */
static size_t describe(const struct path *path, struct code_place *places) {
    size_t count = 0;
    for (int i = -1; i < CALLERS; i++) {
        uintptr_t code = i < 0 ? path->origin.code : path->callers[i].code;
        Dl_info unused;
        struct link_map *module;
        if (code && dladdr1((void *)(code - 1), &unused, (void **)&module, RTLD_DL_LINKMAP)) /* in the call, not after it */
            places[count++] = (struct code_place){module->l_name, code - 1 - module->l_addr};
    }
    return count;
}

static const struct path **like_of(struct paths *paths, const struct path *path) {
    uintptr_t hash = path->origin.code;
    for (int i = 0; i < CALLERS; i++) hash = hash * 31 + path->callers[i].code;
    return &paths->by_callers[hash % PATH_BUCKETS];
}

static bool have_one_site(const struct path *a, const struct path *b) {
    for (int i = 0; i < CALLERS; i++)
        if (a->callers[i].code != b->callers[i].code) return false;
    return a->origin.code == b->origin.code && a->origin.function == b->origin.function;
}

struct path *learn_path(struct paths *paths, struct origin origin, struct call_name name, int category, uintptr_t book) {
    if (paths->used == MOST_PATHS) { /* recursion has a stack pointer for each depth */
        memset(paths->buckets, 0, sizeof paths->buckets);
        memset(paths->by_callers, 0, sizeof paths->by_callers);
        paths->used = 0;
    }
    struct path *path = &paths->all[paths->used], **first = bucket_of(paths, origin);
    *path = (struct path){.next = *first, .origin = origin};
    for (int i = 0; i < CALLERS; i++) path->callers[i].slot = &path->callers[i].code;
    if (origin.code) _Unwind_Backtrace(note_caller, &(struct unwinding){.path = path});
    const struct path **like = like_of(paths, path);
    if (*like && have_one_site(*like, path)) {
        path->site = (*like)->site, path->tally = (*like)->tally;
    } else {
        struct code_place places[SITE_FRAMES];
        size_t count = describe(path, places);
        path->site = CORE(store_site(category, name.text, name.stack, places, count));
        if (!path->site || (book && !(path->tally = CORE(tally_of(book, path->site))))) return NULL;
        *like = path;
    }
    paths->used++;
    return *first = path;
}
