//go:build cgo

#include "worker.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_ID = 0, MAX_SPARE_PARCELS = 64 };

#define F(result, name, parameters) static result(*name) parameters;
#include "functions.h"
#undef F

static unsigned major_version, minor_version;

const char *fs_ucx_bind(void *library) {
#define F(result, name, parameters) \
    if (!(name = dlsym(library, #name))) return #name;
#include "functions.h"
#undef F
    unsigned release;
    ucp_get_version(&major_version, &minor_version, &release);
    return major_version == 1 && minor_version < 11 ? "the lasting messages of UCX 1.11" : NULL;
}

unsigned fs_ucx_minor_version(void) { return minor_version; }

const char *fs_ucx_describe(ucs_status_t status) { return ucs_status_string(status); }

// Receiving.

static ucs_status_t on_message(void *arg, const void *header, size_t header_length, void *data, size_t length,
                               const ucp_am_recv_param_t *param) {
    (void)header, (void)header_length;
    fs_ucx_worker *w = arg;
    if (!(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_DATA)) return UCS_OK; // a rendezvous, which no peer starts
    if (w->count == w->room) {
        fs_ucx_message *larger = realloc(w->inbox, (2 * w->room + 16) * sizeof *larger);
        if (!larger) {
            w->status = UCS_ERR_NO_MEMORY;
            return UCS_OK;
        }
        w->inbox = larger;
        w->room = 2 * w->room + 16;
    }
    w->inbox[w->count++] = (fs_ucx_message){data, length};
    return UCS_INPROGRESS;
}

static void release_lent(fs_ucx_worker *w) {
    if (!w->lent) return;
    for (size_t i = 0; i < w->lent; i++) ucp_am_data_release(w->worker, w->inbox[i].bytes);
    w->count -= w->lent;
    memmove(w->inbox, w->inbox + w->lent, w->count * sizeof *w->inbox);
    w->lent = 0;
}

bool fs_ucx_poll(uintptr_t worker, int turns) {
    fs_ucx_worker *w = (fs_ucx_worker *)worker;
    release_lent(w);
    unsigned events = 0;
    while (turns-- > 0 && !events) events = ucp_worker_progress(w->worker);
    w->lent = w->count;
    return events || w->lent;
}

bool fs_ucx_arm(fs_ucx_worker *w) { return ucp_worker_arm(w->worker) == UCS_OK && w->count == w->lent; }

// Starting and stopping.

// A parcel holds a message until UCX has sent it.
typedef struct fs_ucx_parcel {
    union {
        fs_ucx_endpoint *endpoint;
        struct fs_ucx_parcel *next_spare;
    };
    uint8_t bytes[];
} parcel;

ucs_status_t fs_ucx_start(fs_ucx_worker *w, size_t max_body, bool one_sided) {
    ucp_params_t params = {UCP_PARAM_FIELD_FEATURES, UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | (one_sided ? UCP_FEATURE_RMA : 0)};
    ucp_worker_params_t worker = {UCP_WORKER_PARAM_FIELD_THREAD_MODE, UCS_THREAD_MODE_SERIALIZED};
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG | UCP_AM_FLAG_PERSISTENT_DATA,
        .cb = on_message,
        .arg = w,
    };
    w->max_body = max_body;
    ucs_status_t status = ucp_init_version(major_version, minor_version, &params, NULL, &w->context);
    if (!status) status = ucp_worker_create(w->context, &worker, &w->worker);
    if (!status) status = ucp_worker_set_am_recv_handler(w->worker, &handler);
    if (!status) status = ucp_worker_get_efd(w->worker, &w->fd);
    if (!status) status = ucp_worker_get_address(w->worker, &w->address, &w->address_length);
    return status;
}

void fs_ucx_stop(fs_ucx_worker *w) {
    for (int i = 0; w->worker && i < 100 && fs_ucx_poll((uintptr_t)w, 1); i++) continue; // cancelled sends end during progress
    release_lent(w);
    if (w->address) ucp_worker_release_address(w->worker, w->address);
    if (w->worker) ucp_worker_destroy(w->worker);
    if (w->context) ucp_cleanup(w->context);
    for (parcel *p; (p = w->spare_parcels); free(p)) w->spare_parcels = p->next_spare;
    free(w->inbox);
    free(w);
}

// Endpoints.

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
    e->worker = w;
    e->users = 1;
    return ucp_ep_create(w->worker, &params, &e->ep);
}

// UCX returns a request, or a status in a pointer's place.
static bool is_request(void *p) { return p && (uintptr_t)p < (uintptr_t)UCS_ERR_LAST; }

static void let_go(fs_ucx_endpoint *e, ucs_status_t status) {
    if (status) e->status = status;
    if (!--e->users) free(e);
}

void fs_ucx_disconnect(fs_ucx_endpoint *e) {
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = UCP_EP_CLOSE_FLAG_FORCE};
    void *request = e->ep ? ucp_ep_close_nbx(e->ep, &param) : NULL;
    if (is_request(request)) ucp_request_free(request);
    let_go(e, UCS_OK);
}

// Sending.

static void finish_send(parcel *p, ucs_status_t status) {
    fs_ucx_endpoint *e = p->endpoint;
    fs_ucx_worker *w = e->worker;
    if (w->spare_count < MAX_SPARE_PARCELS) {
        p->next_spare = w->spare_parcels;
        w->spare_parcels = p;
        w->spare_count++;
    } else {
        free(p);
    }
    e->pending--;
    let_go(e, status);
}

static void on_sent(void *request, ucs_status_t status, void *arg) {
    finish_send(arg, status);
    ucp_request_free(request);
}

static parcel *take_parcel(fs_ucx_worker *w) {
    parcel *p = w->spare_parcels;
    if (!p) return malloc(sizeof *p + FS_UCX_HEAD_SIZE + w->max_body);
    w->spare_parcels = p->next_spare;
    w->spare_count--;
    return p;
}

void fs_ucx_send(uintptr_t endpoint, const uint8_t *head, const uint8_t *body, size_t body_length) {
    fs_ucx_endpoint *e = (fs_ucx_endpoint *)endpoint;
    if (e->status) return;
    parcel *p = take_parcel(e->worker);
    if (!p) {
        e->status = UCS_ERR_NO_MEMORY;
        return;
    }
    p->endpoint = e;
    memcpy(p->bytes, head, FS_UCX_HEAD_SIZE);
    if (body_length) memcpy(p->bytes + FS_UCX_HEAD_SIZE, body, body_length);
    ucp_request_param_t param = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = on_sent,
        .user_data = p,
    };
    e->pending++, e->users++;
    void *request = ucp_am_send_nbx(e->ep, MESSAGE_ID, NULL, 0, p->bytes, FS_UCX_HEAD_SIZE + body_length, &param);
    if (!is_request(request)) finish_send(p, (ucs_status_t)(intptr_t)request);
}

// Transfers.

fs_ucx_registration fs_ucx_register(fs_ucx_worker *w, uintptr_t address, size_t length) {
    ucp_mem_map_params_t params = {UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH, (void *)address, length};
    fs_ucx_registration r = {0};
    if ((r.status = ucp_mem_map(w->context, &params, &r.handle))) return r;
    if ((r.status = ucp_rkey_pack(w->context, r.handle, &r.key, &r.key_length))) fs_ucx_deregister(w, r.handle);
    return r;
}

void fs_ucx_release_key(void *key) { ucp_rkey_buffer_release(key); }
void fs_ucx_deregister(fs_ucx_worker *w, ucp_mem_h handle) { ucp_mem_unmap(w->context, handle); }
ucs_status_t fs_ucx_import(fs_ucx_endpoint *e, const uint8_t *key, ucp_rkey_h *imported) { return ucp_ep_rkey_unpack(e->ep, key, imported); }
void fs_ucx_forget(ucp_rkey_h imported) { ucp_rkey_destroy(imported); }

static void finish_step(struct fs_ucx_slot *slot, ucs_status_t status) {
    fs_ucx_endpoint *e = slot->endpoint;
    if (!status && !--slot->steps) e->unfinished &= ~(1u << (slot - e->slots));
    let_go(e, status);
}

static void on_step(void *request, ucs_status_t status, void *arg) {
    finish_step(arg, status);
    ucp_request_free(request);
}

static void follow_step(struct fs_ucx_slot *slot, void *request) {
    if (!is_request(request)) finish_step(slot, (ucs_status_t)(intptr_t)request);
}

void fs_ucx_transfer(uintptr_t endpoint, unsigned index, bool is_put, uintptr_t local, size_t length, uintptr_t region, uint64_t remote,
                     uintptr_t key) {
    fs_ucx_endpoint *e = (fs_ucx_endpoint *)endpoint;
    struct fs_ucx_slot *slot = &e->slots[index];
    e->unfinished |= 1u << index;
    if (e->status) return;
    *slot = (struct fs_ucx_slot){e, is_put ? 2 : 1};
    e->users += slot->steps;
    ucp_request_param_t plain = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA, .cb.send = on_step, .user_data = slot};
    ucp_request_param_t param = plain;
    if (region) {
        param.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
        param.memh = (ucp_mem_h)region;
    }
    if (is_put) { // which is only on its way when it completes
        follow_step(slot, ucp_put_nbx(e->ep, (void *)local, length, remote, (ucp_rkey_h)key, &param));
        follow_step(slot, ucp_ep_flush_nbx(e->ep, &plain));
    } else {
        follow_step(slot, ucp_get_nbx(e->ep, (void *)local, length, remote, (ucp_rkey_h)key, &param));
    }
}
