/* Calls into libpmix, which is loaded at run time. Those that return an int
 * return PMIx's status, where 0 is success. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "pmix_abi.h"

static struct {
    int (*Init)(struct px_proc *, struct px_info *, size_t);
    int (*Initialized)(void);
    int (*Finalize)(const struct px_info *, size_t);
    int (*Put)(uint8_t, const char *, struct px_value *);
    int (*Commit)(void);
    int (*Fence)(const struct px_proc *, size_t, const struct px_info *, size_t);
    int (*Get)(const struct px_proc *, const char *, const struct px_info *, size_t, struct px_value **);
    const char *(*Error_string)(int);
} px;

static struct px_proc px_self;

/* Returns NULL, or the cause of failure. The library's plug-ins need its symbols to be global. */
static const char *px_load(void) {
    void *library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
#define FIND(name) (px.name = dlsym(library, "PMIx_" #name))
    bool found = library && FIND(Init) && FIND(Finalize) && FIND(Put) && FIND(Commit) && FIND(Fence) && FIND(Get) &&
                 FIND(Initialized) && FIND(Error_string);
#undef FIND
    return found ? NULL : dlerror();
}

/* The library's thread inherits the mask, and so takes none of the program's signals. */
static int px_init(uint32_t *rank) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int status = px.Init(&px_self, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    *rank = px_self.rank;
    return status;
}

static int px_init_again(void *name) { return px.Init(name, NULL, 0); }

static int px_initialized(void) { return px.Initialized(); }

static int px_get(uint32_t rank, const char *key, uint16_t type, struct px_value *result) {
    struct px_proc owner = px_self;
    struct px_value *value;
    owner.rank = rank;
    int status = px.Get(&owner, key, NULL, 0, &value);
    if (status != 0) return status;
    *result = *value;
    free(value);
    return result->type == type ? 0 : PX_ERR_TYPE_MISMATCH;
}

static int px_job_size(uint32_t *size) {
    struct px_value value;
    int status = px_get(PX_RANK_WILDCARD, PX_JOB_SIZE, PX_UINT32, &value);
    if (status == 0) *size = value.data.uint32;
    return status;
}

/* The caller frees the text. */
static int px_get_text(uint32_t rank, const char *key, char **text) {
    struct px_value value;
    int status = px_get(rank, key, PX_STRING, &value);
    if (status == 0) *text = value.data.string;
    return status;
}

static int px_publish(const char *key, char *text) {
    struct px_value value = {.type = PX_STRING, .data.string = text};
    int status = px.Put(PX_GLOBAL, key, &value);
    return status != 0 ? status : px.Commit();
}

/* Brings every PE's values to each host, so that a later get needs no other host. */
static int px_fence(void) {
    struct px_info collect = {.key = PX_COLLECT_DATA, .value = {.type = PX_BOOL, .data.flag = true}};
    return px.Fence(NULL, 0, &collect, 1);
}

static int px_finalize(void) { return px.Finalize(NULL, 0); }

static const char *px_describe(int status) { return px.Error_string(status); }
