/* What the program and the library in testdata pass to each other. */
#include <stdint.h>

enum operation { BARRIER, SET_LOCK, CLEAR_LOCK };
enum report { READS, WRITES, PAUSES, MEETS, AWAITS_FRONT };

struct request {
    enum operation operation;
    int rank, size;
    uintptr_t nodes, doorbells, lock, lock_seats;
    void (*report)(int rank, int report, uintptr_t address, uintptr_t number);
};

/* These two are within the library. */
void perform(struct request);
void tell_model(enum report, const void *address, uintptr_t number);
