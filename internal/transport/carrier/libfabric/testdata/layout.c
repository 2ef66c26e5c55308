// Prints the layouts and constants that the carrier relies on: libfabric's own with -DREAL, else those of abi.h.
#include <stddef.h>
#include <stdio.h>

#ifdef REAL
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#define F(result, name, parameters, version) _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#include "../functions.h"
#else
#include "../abi.h"
#endif

#define CONSTANT(name) printf("%s = %lld\n", #name, (long long)(name));
#define FIELD(type, name) printf("%s.%s: %zu bytes at %zu\n", #type, #name, sizeof((type *)0)->name, offsetof(type, name));
#define METHOD(type, name, signature) \
    FIELD(type, name) _Static_assert(__builtin_types_compatible_p(__typeof__(*((type *)0)->name), signature), #name);

// Those of what the carrier allocates.
static void print_sizes(void) {
    CONSTANT(sizeof(struct fi_context2))
    CONSTANT(sizeof(struct fi_av_attr))
    CONSTANT(sizeof(struct fi_cq_attr))
    CONSTANT(sizeof(struct fi_cq_msg_entry))
    CONSTANT(sizeof(struct fi_cq_err_entry) <= 88)
    CONSTANT(sizeof(struct fi_rma_iov))
    CONSTANT(sizeof(struct fi_msg_rma))
}

#include "main.h" // written by the test, from abi.h
