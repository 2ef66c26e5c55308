#include "handle.h"

#include <pthread.h>
#include <stdlib.h>

/* The slots of SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED come first. SHMEM_CTX_DEFAULT has the next, which stays empty. */
enum { WORLD_SLOT = 1, SHARED_SLOT, DEFAULT_CONTEXT_SLOT };

struct object *handle_chunks[HANDLE_CHUNKS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t next_slot = WORLD_SLOT;
static struct object *free_slots;

static struct object *take_slot(void) {
    struct object *object = free_slots;
    if (object) {
        free_slots = object->next;
    } else {
        if (next_slot == DEFAULT_CONTEXT_SLOT) next_slot++;
        if (next_slot == HANDLE_SLOTS) return NULL;
        struct object **chunk = &handle_chunks[next_slot / HANDLE_CHUNK];
        if (!*chunk) __atomic_store_n(chunk, calloc(HANDLE_CHUNK, sizeof **chunk), __ATOMIC_RELEASE);
        if (!*chunk) return NULL;
        object = &(*chunk)[next_slot % HANDLE_CHUNK];
        if (next_slot <= SHARED_SLOT || !object->handle) object->handle = next_slot;
        next_slot++;
    }
    object->next = object->previous = object->team = object;
    return object;
}

static void empty_slot(struct object *object) {
    object->kind = NOTHING;
    object->handle += HANDLE_SLOTS;
}

static void free_slot(struct object *object) {
    object->previous->next = object->next;
    object->next->previous = object->previous;
    empty_slot(object);
    object->next = free_slots;
    free_slots = object;
}

struct object *new_team(const struct group *group, int num_contexts) {
    pthread_mutex_lock(&table_lock);
    struct object *team = take_slot();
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
    struct object *context = take_slot();
    if (context) {
        context->kind = CONTEXT;
        context->group = team->group;
        context->team = context->previous = team;
        context->next = team->next;
        team->next = context->next->previous = context;
    }
    pthread_mutex_unlock(&table_lock);
    return context;
}

void delete_object(struct object *object) {
    pthread_mutex_lock(&table_lock);
    while (object->kind == TEAM && object->next != object) free_slot(object->next);
    free_slot(object);
    pthread_mutex_unlock(&table_lock);
}

void delete_all_objects(void) {
    pthread_mutex_lock(&table_lock);
    while (next_slot > WORLD_SLOT) {
        next_slot--;
        empty_slot(&handle_chunks[next_slot / HANDLE_CHUNK][next_slot % HANDLE_CHUNK]);
    }
    free_slots = NULL;
    pthread_mutex_unlock(&table_lock);
}
