/* Checks of every function. The test generates an adapter for each, which takes
 * its arguments from one structure, so that one check serves all of a family. */
#pragma once

#include <pshmem.h>
#include <stdbool.h>

/* Named as the standard names parameters. Elements are passed by address. */
struct arguments {
    shmem_ctx_t ctx;
    shmem_team_t team;
    void *dest, *source, *value, *cond, *fetch, *ivar, *ivars, *cmp_value, *cmp_values, *pWrk, *result;
    size_t nelems, nreduce, bsize, nblocks, *indices;
    ptrdiff_t dst, sst;
    uint64_t *sig_addr, signal;
    int pe, sig_op, cmp, *status, PE_root, PE_start, logPE_stride, PE_size;
    long *pSync;
};

enum operation { ADD, MULTIPLY, MINIMUM, MAXIMUM, AND, OR, XOR };

/* The compiler's own arithmetic on an element type. */
struct type {
    size_t size;
    void (*set)(void *, int64_t);
    bool (*equal)(const void *, const void *);
    void (*fold)(enum operation, void *sum, const void *);
};

struct function {
    const char *name, *op;
    const struct type *type;
    bool takes_ctx, takes_set;
    void (*check)(void);
    void (*call)(struct arguments *);
};

#ifdef __cplusplus
extern "C" {
#endif

/* Each ends with an entry of zeros. */
extern const struct function named_functions[], c11_functions[], cxx_functions[];

extern bool twin; /* call the profiling interface */

void check_rma(void), check_signal(void), check_atomic(void), check_collective(void), check_wait(void);

#ifdef __cplusplus
}
#endif
