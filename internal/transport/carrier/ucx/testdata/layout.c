// Prints the layouts and constants that the carrier relies on: UCX's own with -DREAL, else those of abi.h.
#include <stddef.h>
#include <stdio.h>

#ifdef REAL
#include <ucp/api/ucp.h>
#define F(result, name, parameters) _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#include "../functions.h"
#else
#include "../abi.h"
#endif

#define CONSTANT(name) printf("%s = %lld\n", #name, (long long)name);
#define FIELD(type, name) printf("%s.%s: %zu bytes at %zu\n", #type, #name, sizeof((type *)0)->name, offsetof(type, name));
#define CALLBACK(type, name, signature) \
    FIELD(type, name) _Static_assert(__builtin_types_compatible_p(__typeof__(*((type *)0)->name), signature), #name);

int main(void) {
#include "constants.h" // written by the test, for every constant in abi.h
    CONSTANT(sizeof(ucs_status_t))
    CONSTANT((ucs_status_t)-1)
    FIELD(ucp_params_t, field_mask)
    FIELD(ucp_params_t, features)
    FIELD(ucp_worker_params_t, field_mask)
    FIELD(ucp_worker_params_t, thread_mode)
    FIELD(ucp_ep_params_t, field_mask)
    FIELD(ucp_ep_params_t, address)
    FIELD(ucp_ep_params_t, err_mode)
    CALLBACK(ucp_ep_params_t, err_handler.cb, void(void *, ucp_ep_h, ucs_status_t))
    FIELD(ucp_ep_params_t, err_handler.arg)
    FIELD(ucp_request_param_t, op_attr_mask)
    FIELD(ucp_request_param_t, flags)
    CALLBACK(ucp_request_param_t, cb.send, void(void *, ucs_status_t, void *))
    FIELD(ucp_request_param_t, user_data)
    FIELD(ucp_request_param_t, memh)
    FIELD(ucp_mem_map_params_t, field_mask)
    FIELD(ucp_mem_map_params_t, address)
    FIELD(ucp_mem_map_params_t, length)
    FIELD(ucp_am_recv_param_t, recv_attr)
    FIELD(ucp_am_handler_param_t, field_mask)
    FIELD(ucp_am_handler_param_t, id)
    FIELD(ucp_am_handler_param_t, flags)
    CALLBACK(ucp_am_handler_param_t, cb, ucs_status_t(void *, const void *, size_t, void *, size_t, const ucp_am_recv_param_t *))
    FIELD(ucp_am_handler_param_t, arg)
}
