/* The few parts of PMIx's binary interface that Farside uses, so that it builds
 * without PMIx. A test compares them with the library's own header. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PX_JOB_SIZE "pmix.job.size"
#define PX_LOCAL_PEERS "pmix.lpeers"
#define PX_COLLECT_DATA "pmix.collect"
#define PX_RANK_WILDCARD (UINT32_MAX - 1)

enum { PX_BOOL = 1, PX_STRING = 3, PX_UINT32 = 14 }; /* types of a value */
enum { PX_GLOBAL = 3 };                              /* the scope of a put */
enum { PX_ERR_TYPE_MISMATCH = -18 };

struct px_proc {
    char nspace[256];
    uint32_t rank;
};

struct px_value {
    uint16_t type;
    union {
        bool flag;
        char *string;
        uint32_t uint32;
        char widest[24];
    } data;
};

struct px_info {
    char key[512];
    uint32_t flags;
    struct px_value value;
};
