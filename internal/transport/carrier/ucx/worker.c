//go:build cgo

#include "worker.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_ID = 0 };

#define F(result, name, parameters) static result(*name) parameters;
#include "functions.h"
#undef F

// Any thread that UCX starts inherits this mask, and so takes none of the program's signals.
static sigset_t block_signals(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

bool fs_ucx_load(const char *library, char *error, size_t size) {
    sigset_t mask = block_signals();
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    bool ok = handle;
#define F(result, name, parameters) ok = ok && (name = dlsym(handle, #name));
#include "functions.h"
#undef F
    if (!ok) snprintf(error, size, "%s", dlerror());
    return ok;
}

const char *fs_ucx_describe(ucs_status_t status) { return ucs_status_string(status); }

static ucs_status_t on_message(void *arg, const void *header, size_t header_length, void *data, size_t length,
                               const ucp_am_recv_param_t *param) {
    (void)header, (void)header_length;
    fs_ucx_worker *w = arg;
    if (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) return UCS_OK; // no peer sends these, and data is not the bytes
    fs_ucx_message *m = malloc(sizeof *m + length);
    if (!m) {
        w->status = UCS_ERR_NO_MEMORY;
        return UCS_OK;
    }
    *m = (fs_ucx_message){.length = length};
    memcpy(m + 1, data, length);
    *w->last = m;
    w->last = &m->next;
    return UCS_OK;
}

ucs_status_t fs_ucx_start(fs_ucx_worker *w) {
    ucp_params_t params = {UCP_PARAM_FIELD_FEATURES, UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    ucp_worker_params_t worker = {UCP_WORKER_PARAM_FIELD_THREAD_MODE, UCS_THREAD_MODE_SERIALIZED};
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = MESSAGE_ID,
        .cb = on_message,
        .arg = w,
    };
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    w->last = &w->inbox;
    sigset_t mask = block_signals();
    ucs_status_t status = ucp_init_version(major, minor, &params, NULL, &w->context);
    if (!status) status = ucp_worker_create(w->context, &worker, &w->worker);
    if (!status) status = ucp_worker_set_am_recv_handler(w->worker, &handler);
    if (!status) status = ucp_worker_get_efd(w->worker, &w->fd);
    if (!status) status = ucp_worker_get_address(w->worker, &w->address, &w->address_length);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}

static void free_messages(fs_ucx_message *m) {
    for (fs_ucx_message *next; m; m = next) {
        next = m->next;
        free(m);
    }
}

void fs_ucx_stop(fs_ucx_worker *w) {
    if (w->address) ucp_worker_release_address(w->worker, w->address);
    if (w->worker) ucp_worker_destroy(w->worker);
    if (w->context) ucp_cleanup(w->context);
    free_messages(w->taken);
    free_messages(w->inbox);
    free(w);
}

bool fs_ucx_progress(fs_ucx_worker *w) {
    free_messages(w->taken);
    unsigned events = ucp_worker_progress(w->worker);
    w->taken = w->inbox;
    w->inbox = NULL;
    w->last = &w->inbox;
    return events || w->taken;
}

bool fs_ucx_arm(fs_ucx_worker *w) { return ucp_worker_arm(w->worker) == UCS_OK && !w->inbox; }

static void on_failure(void *arg, ucp_ep_h ep, ucs_status_t status) {
    (void)ep;
    ((fs_ucx_endpoint *)arg)->status = status;
}

ucs_status_t fs_ucx_connect(fs_ucx_worker *w, fs_ucx_endpoint *e, const void *address) {
    ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_mode = UCP_ERR_HANDLING_MODE_PEER,
        .err_handler = {on_failure, e},
    };
    sigset_t mask = block_signals();
    ucs_status_t status = ucp_ep_create(w->worker, &params, &e->ep);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}

// UCX returns a request, or a status in a pointer's place.
static bool is_request(void *p) { return p && (uintptr_t)p < (uintptr_t)UCS_ERR_LAST; }

void fs_ucx_disconnect(fs_ucx_endpoint *e) {
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = UCP_EP_CLOSE_FLAG_FORCE};
    void *request = e->ep ? ucp_ep_close_nbx(e->ep, &param) : NULL;
    if (is_request(request)) ucp_request_free(request);
    e->closed = true;
    if (!e->pending) free(e);
}

typedef struct {
    fs_ucx_endpoint *endpoint;
    char bytes[];
} parcel;

static void finish(parcel *p, ucs_status_t status) {
    fs_ucx_endpoint *e = p->endpoint;
    free(p);
    if (status) e->status = status;
    if (!--e->pending && e->closed) free(e);
}

static void on_sent(void *request, ucs_status_t status, void *arg) {
    finish(arg, status);
    ucp_request_free(request);
}

void fs_ucx_send(fs_ucx_endpoint *e, const void *head, size_t head_length, const void *body, size_t body_length) {
    if (e->status) return;
    parcel *p = malloc(sizeof *p + head_length + body_length);
    if (!p) {
        e->status = UCS_ERR_NO_MEMORY;
        return;
    }
    p->endpoint = e;
    memcpy(p->bytes, head, head_length);
    if (body_length) memcpy(p->bytes + head_length, body, body_length);
    ucp_request_param_t param = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = on_sent,
        .user_data = p,
    };
    e->pending++;
    void *request = ucp_am_send_nbx(e->ep, MESSAGE_ID, NULL, 0, p->bytes, head_length + body_length, &param);
    if (!is_request(request)) finish(p, (ucs_status_t)(intptr_t)request);
}
