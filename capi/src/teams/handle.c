#include "teams/handle.h"

#include <pthread.h>
#include <stdlib.h>

/* The entries of SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED come first. SHMEM_CTX_DEFAULT has the next, which stays empty. */
enum { WORLD_ENTRY = 1, SHARED_ENTRY, DEFAULT_CONTEXT_ENTRY };

struct object *handle_chunks[HANDLE_CHUNKS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t next_entry = WORLD_ENTRY;
static struct object *free_entries;

/* For inlined calls, which cannot follow a handle. A place is empty if its value has another remainder. */
static uintptr_t world_contexts[SHMEMX_WORLD_CONTEXTS] = {UINTPTR_MAX};

__attribute__((constructor)) static void show_world_contexts(void) { DIRECT.world_contexts = world_contexts; }

static uintptr_t *place_of(const struct object *context) { return &world_contexts[context->handle % SHMEMX_WORLD_CONTEXTS]; }

static struct object *take_entry(void) {
    struct object *object = free_entries;
    if (object) {
        free_entries = object->next;
    } else {
        if (next_entry == DEFAULT_CONTEXT_ENTRY) next_entry++;
        if (next_entry == HANDLE_ENTRIES) return NULL;
        struct object **chunk = &handle_chunks[next_entry / HANDLE_CHUNK];
        if (!*chunk) __atomic_store_n(chunk, calloc(HANDLE_CHUNK, sizeof **chunk), __ATOMIC_RELEASE);
        if (!*chunk) return NULL;
        object = &(*chunk)[next_entry % HANDLE_CHUNK];
        if (next_entry <= SHARED_ENTRY || !object->handle) object->handle = next_entry;
        next_entry++;
    }
    object->next = object->previous = object->team = object;
    return object;
}

static void empty_entry(struct object *object) {
    if (*place_of(object) == object->handle) *place_of(object) = ~object->handle;
    object->kind = NOTHING;
    object->handle += HANDLE_ENTRIES;
}

static void free_entry(struct object *object) {
    object->previous->next = object->next;
    object->next->previous = object->previous;
    empty_entry(object);
    object->next = free_entries;
    free_entries = object;
}

struct object *new_team(const struct group *group, int num_contexts) {
    pthread_mutex_lock(&table_lock);
    struct object *team = take_entry();
    if (team) {
        team->kind = TEAM;
        team->group = *group;
        team->num_contexts = num_contexts;
    }
    pthread_mutex_unlock(&table_lock);
    return team;
}

struct object *new_context(struct object *team) {
    pthread_mutex_lock(&table_lock);
    struct object *context = take_entry();
    if (context) {
        context->kind = CONTEXT;
        context->group = team->group;
        context->team = context->previous = team;
        context->next = team->next;
        team->next = context->next->previous = context;
        if (team->handle == WORLD_ENTRY) *place_of(context) = context->handle;
    }
    pthread_mutex_unlock(&table_lock);
    return context;
}

void delete_object(struct object *object) {
    pthread_mutex_lock(&table_lock);
    while (object->kind == TEAM && object->next != object) free_entry(object->next);
    free_entry(object);
    pthread_mutex_unlock(&table_lock);
}

void delete_all_objects(void) {
    pthread_mutex_lock(&table_lock);
    while (next_entry > WORLD_ENTRY) {
        next_entry--;
        empty_entry(&handle_chunks[next_entry / HANDLE_CHUNK][next_entry % HANDLE_CHUNK]);
    }
    free_entries = NULL;
    pthread_mutex_unlock(&table_lock);
}
