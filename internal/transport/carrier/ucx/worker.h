// Calls on one worker and its endpoints must not overlap. UCX calls back only inside them.
// The frequent calls take pointers as numbers, which spares cgo the work of checking them.
#pragma once
#include <stdbool.h>

#include "abi.h"

enum { FS_UCX_HEAD_SIZE = 16, FS_UCX_TRANSFERS = 8 };

typedef struct {
    void *bytes; // UCX's own, until they are released
    size_t length;
} fs_ucx_message;

typedef struct {
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_address_t *address;
    size_t address_length, max_body;
    int fd;
    ucs_status_t status; // not UCS_OK once a message is lost
    fs_ucx_message *inbox;
    size_t lent, count, room; // of the inbox's entries
    struct fs_ucx_parcel *spare_parcels;
    unsigned spare_count;
} fs_ucx_worker;

typedef struct fs_ucx_endpoint {
    fs_ucx_worker *worker;
    ucp_ep_h ep;
    unsigned pending;    // sends that UCX has not finished
    unsigned unfinished; // a bit for each transfer that has not succeeded
    unsigned users;      // Go, and each request; the last frees the endpoint
    ucs_status_t status;
    struct fs_ucx_slot {
        struct fs_ucx_endpoint *endpoint;
        unsigned steps; // that the transfer has left
    } slots[FS_UCX_TRANSFERS];
} fs_ucx_endpoint;

typedef struct {
    ucs_status_t status;
    ucp_mem_h handle;
    void *key; // for fs_ucx_release_key
    size_t key_length;
} fs_ucx_registration;

#pragma GCC visibility push(hidden)
// Returns the name of something that the library lacks, or NULL.
const char *fs_ucx_bind(void *library);
unsigned fs_ucx_minor_version(void);
const char *fs_ucx_describe(ucs_status_t status);
// w starts zeroed. fs_ucx_stop frees it, even after a failed start.
ucs_status_t fs_ucx_start(fs_ucx_worker *w, size_t max_body, bool one_sided);
void fs_ucx_stop(fs_ucx_worker *w);
// Lends the messages that have come, at the start of the inbox, until the next call. Returns whether anything happened.
bool fs_ucx_poll(uintptr_t worker, int turns);
bool fs_ucx_arm(fs_ucx_worker *w);

// e starts zeroed. fs_ucx_disconnect frees it, even after a failed connect.
ucs_status_t fs_ucx_connect(fs_ucx_worker *w, fs_ucx_endpoint *e, const void *address);
void fs_ucx_disconnect(fs_ucx_endpoint *e);
void fs_ucx_send(uintptr_t endpoint, const uint8_t *head, const uint8_t *body, size_t body_length);

fs_ucx_registration fs_ucx_register(fs_ucx_worker *w, uintptr_t address, size_t length);
void fs_ucx_release_key(void *key);
void fs_ucx_deregister(fs_ucx_worker *w, ucp_mem_h handle);
ucs_status_t fs_ucx_import(fs_ucx_endpoint *e, const uint8_t *key, ucp_rkey_h *imported);
void fs_ucx_forget(ucp_rkey_h imported);
// The region may be zero.
void fs_ucx_transfer(uintptr_t endpoint, unsigned slot, bool is_put, uintptr_t local, size_t length, uintptr_t region, uint64_t remote,
                     uintptr_t key);
#pragma GCC visibility pop
