/* The files in which the checker looks up lines and variables. */
#ifndef FARSIDE_MODULES_H
#define FARSIDE_MODULES_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { REMEMBERED_MODULES = 32 };

struct range {
    uintptr_t start, end;
};

/* Returns where the library that has an address is loaded. That is empty if it is the executable. */
struct range library_at(uintptr_t address);
/* Reports whether a library with this in its name is loaded, and was built without --check. */
bool has_unchecked_library(const char *name);

/* Those that one thread has told the checker of lately. */
struct modules {
    struct range ranges[REMEMBERED_MODULES];
    unsigned count;
};

/* Tells the checker of the file that is loaded at an address. */
void note_module(struct modules *, uintptr_t address);
/* Tells it of every file that is loaded. */
void note_all_modules(void);

#pragma GCC visibility pop

#endif
