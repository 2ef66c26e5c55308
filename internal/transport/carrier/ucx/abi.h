// The part of UCX's binary interface that the carrier uses. UCX touches only
// the fields that a structure's mask names, so each ends at the last one needed.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef int8_t ucs_status_t;
typedef struct ucp_config ucp_config_t;
typedef struct ucp_address ucp_address_t;
typedef struct ucp_context *ucp_context_h;
typedef struct ucp_worker *ucp_worker_h;
typedef struct ucp_ep *ucp_ep_h;
typedef struct ucp_mem *ucp_mem_h;
typedef struct ucp_rkey *ucp_rkey_h;

enum {
    UCS_OK = 0,
    UCS_INPROGRESS = 1,
    UCS_ERR_NO_MEMORY = -4,
    UCS_ERR_LAST = -100,
    UCS_THREAD_MODE_SERIALIZED = 1,
    UCP_PARAM_FIELD_FEATURES = 1 << 0,
    UCP_FEATURE_RMA = 1 << 1,
    UCP_FEATURE_WAKEUP = 1 << 4,
    UCP_FEATURE_AM = 1 << 6,
    UCP_WORKER_PARAM_FIELD_THREAD_MODE = 1 << 0,
    UCP_EP_PARAM_FIELD_REMOTE_ADDRESS = 1 << 0,
    UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE = 1 << 1,
    UCP_EP_PARAM_FIELD_ERR_HANDLER = 1 << 2,
    UCP_ERR_HANDLING_MODE_PEER = 1,
    UCP_EP_CLOSE_FLAG_FORCE = 1 << 0,
    UCP_OP_ATTR_FIELD_CALLBACK = 1 << 1,
    UCP_OP_ATTR_FIELD_USER_DATA = 1 << 2,
    UCP_OP_ATTR_FIELD_FLAGS = 1 << 4,
    UCP_OP_ATTR_FIELD_MEMH = 1 << 8,
    UCP_MEM_MAP_PARAM_FIELD_ADDRESS = 1 << 0,
    UCP_MEM_MAP_PARAM_FIELD_LENGTH = 1 << 1,
    UCP_AM_FLAG_WHOLE_MSG = 1 << 0,
    UCP_AM_FLAG_PERSISTENT_DATA = 1 << 1,
    UCP_AM_HANDLER_PARAM_FIELD_ID = 1 << 0,
    UCP_AM_HANDLER_PARAM_FIELD_FLAGS = 1 << 1,
    UCP_AM_HANDLER_PARAM_FIELD_CB = 1 << 2,
    UCP_AM_HANDLER_PARAM_FIELD_ARG = 1 << 3,
    UCP_AM_SEND_FLAG_EAGER = 1 << 1,
    UCP_AM_RECV_ATTR_FLAG_DATA = 1 << 16,
};

typedef struct {
    uint64_t field_mask, features;
} ucp_params_t;

typedef struct {
    uint64_t field_mask;
    int thread_mode;
} ucp_worker_params_t;

typedef struct {
    uint64_t field_mask;
    const ucp_address_t *address;
    int err_mode;
    struct {
        void (*cb)(void *, ucp_ep_h, ucs_status_t);
        void *arg;
    } err_handler;
} ucp_ep_params_t;

typedef struct {
    uint32_t op_attr_mask, flags;
    void *request;
    union {
        void (*send)(void *, ucs_status_t, void *);
    } cb;
    uint64_t datatype;
    void *user_data, *reply_buffer;
    int memory_type;
    void *recv_info;
    ucp_mem_h memh;
} ucp_request_param_t;

typedef struct {
    uint64_t field_mask;
    void *address;
    size_t length;
} ucp_mem_map_params_t;

typedef struct {
    uint64_t recv_attr;
} ucp_am_recv_param_t;

typedef struct {
    uint64_t field_mask;
    unsigned id;
    uint32_t flags;
    ucs_status_t (*cb)(void *, const void *, size_t, void *, size_t, const ucp_am_recv_param_t *);
    void *arg;
} ucp_am_handler_param_t;
