// Calls on one worker and its endpoints must not overlap. UCX calls back only inside them.
#pragma once
#include <stdbool.h>

#include "abi.h"

typedef struct fs_ucx_message {
    struct fs_ucx_message *next;
    size_t length; // of the bytes that follow
} fs_ucx_message;

typedef struct {
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_address_t *address;
    size_t address_length;
    int fd;
    ucs_status_t status; // not UCS_OK once a message is lost
    fs_ucx_message *inbox, **last, *taken;
} fs_ucx_worker;

typedef struct {
    ucp_ep_h ep;
    unsigned pending; // sends that UCX has not finished
    bool closed;      // the last pending send frees the endpoint
    ucs_status_t status;
} fs_ucx_endpoint;

#pragma GCC visibility push(hidden)
bool fs_ucx_load(const char *library, char *error, size_t size);
const char *fs_ucx_describe(ucs_status_t status);
// w starts zeroed. fs_ucx_stop frees it, even after a failed start.
ucs_status_t fs_ucx_start(fs_ucx_worker *w);
void fs_ucx_stop(fs_ucx_worker *w);
// Leaves the messages that have come in w->taken, until the next call. Returns whether anything happened.
bool fs_ucx_progress(fs_ucx_worker *w);
bool fs_ucx_arm(fs_ucx_worker *w);
// e starts zeroed. fs_ucx_disconnect frees it, even after a failed connect.
ucs_status_t fs_ucx_connect(fs_ucx_worker *w, fs_ucx_endpoint *e, const void *address);
void fs_ucx_disconnect(fs_ucx_endpoint *e);
void fs_ucx_send(fs_ucx_endpoint *e, const void *head, size_t head_length, const void *body, size_t body_length);
#pragma GCC visibility pop
