/* What the checks share. They rely on no order that the standard does not promise. */
#pragma once

#include <string.h>

#include "names.h"

enum { MAX_PES = 32, ELEMENTS = 16 * MAX_PES, LARGEST_ELEMENT = 16 };

typedef struct {
    _Alignas(LARGEST_ELEMENT) char bytes[LARGEST_ELEMENT];
} element;

/* One of these is on the heap, and one is a global. */
struct symmetric {
    element dest[ELEMENTS], source[ELEMENTS], work[ELEMENTS];
    uint64_t signals[3];
    long sync[SHMEM_SYNC_SIZE];
};

/* The function being checked, and where. Ranks are those of its team or active set. */
extern const struct function *function;
extern struct symmetric *memory;
extern struct arguments given; /* has the context, team or active set */
extern int rank, size;         /* the rank is -1 outside an active set */

#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)

#define EXPECT(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))
void failed(const char *file, int line, const char *condition);

/* Reports a name as checked. */
void covered(const char *prefix, const char *name);
void check_single_functions(void);
void check_start(void), check_end(void);

static inline bool op_is(const char *op) { return strcmp(function->op, op) == 0; }
static inline bool op_has(const char *part) { return strstr(function->op, part); }

static inline void *at(void *array, size_t i) { return (char *)array + i * function->type->size; }
static inline void set(void *array, size_t i, int64_t value) { function->type->set(at(array, i), value); }
bool holds(void *array, size_t i, int64_t value);

/* Values that fill every byte, and differ by rank, index and check. */
int64_t sent(int from, size_t i), untouched(int on, size_t i);
/* Fills source with what this PE sends, and dest with what must stay. */
void prepare(void *dest, void *source, size_t count);
