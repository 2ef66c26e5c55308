/* Compiles only if pmix_abi.h agrees with PMIx's own header. */
#include <pmix.h>

#include "../pmix_abi.h"

#define SAME(ours, theirs) _Static_assert((ours) == (theirs), #ours)
#define SAME_FIELD(type, field)                                       \
    SAME(offsetof(struct px_##type, field), offsetof(pmix_##type##_t, field)); \
    SAME(sizeof((struct px_##type *)0)->field, sizeof((pmix_##type##_t *)0)->field)

SAME(sizeof(struct px_proc), sizeof(pmix_proc_t));
SAME_FIELD(proc, nspace);
SAME_FIELD(proc, rank);

SAME(sizeof(struct px_value), sizeof(pmix_value_t));
SAME_FIELD(value, type);
SAME_FIELD(value, data.flag);
SAME_FIELD(value, data.string);
SAME_FIELD(value, data.uint32);

SAME(sizeof(struct px_info), sizeof(pmix_info_t));
SAME_FIELD(info, key);
SAME_FIELD(info, flags);
SAME_FIELD(info, value);

SAME(sizeof(int), sizeof(pmix_status_t));
SAME(sizeof(uint8_t), sizeof(pmix_scope_t));
SAME(PX_RANK_WILDCARD, PMIX_RANK_WILDCARD);
SAME(PX_BOOL, PMIX_BOOL);
SAME(PX_STRING, PMIX_STRING);
SAME(PX_UINT32, PMIX_UINT32);
SAME(PX_GLOBAL, PMIX_GLOBAL);
SAME(PX_ERR_TYPE_MISMATCH, PMIX_ERR_TYPE_MISMATCH);
SAME(__builtin_strcmp(PX_JOB_SIZE, PMIX_JOB_SIZE), 0);
SAME(__builtin_strcmp(PX_LOCAL_PEERS, PMIX_LOCAL_PEERS), 0);
SAME(__builtin_strcmp(PX_COLLECT_DATA, PMIX_COLLECT_DATA), 0);
