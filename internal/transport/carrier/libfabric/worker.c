//go:build cgo

#define _GNU_SOURCE
#include "worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    // From this version of the interface on, efa uses its device's RDMA unasked.
    NEWEST_VERSION = 1 << 16 | 18,
    // So many buffers are mapped and registered at once. One slab serves all receives.
    SLAB_BUFFERS = 2 * FS_OFI_BATCH,
};

#define F(result, name, parameters, version) static result(*name) parameters;
#include "functions.h"
#undef F

// Without a version, a symbol would stand for the newest layout of the structures.
const char *fs_ofi_bind(void *library) {
#define F(result, name, parameters, version) \
    if (!(name = dlvsym(library, #name, version))) return #name "@" version;
#include "functions.h"
#undef F
    return NULL;
}

const char *fs_ofi_describe(int status) { return fi_strerror(-status); }

struct fi_info *fs_ofi_offers(const char *provider, bool one_sided) {
    struct fi_info *hints = fi_dupinfo(NULL), *offers = NULL;
    if (!hints) return NULL;
    hints->caps = FI_MSG | (one_sided ? FI_RMA : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV;
    hints->tx_attr->op_flags = one_sided ? FI_DELIVERY_COMPLETE : 0;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED; // a message waits for a receiver that is not ready
    hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->fabric_attr->prov_name = strdup(provider);
    uint32_t version = fi_version() < NEWEST_VERSION ? fi_version() : NEWEST_VERSION;
    if (!hints->fabric_attr->prov_name || fi_getinfo(version, NULL, NULL, 0, hints, &offers)) offers = NULL;
    fi_freeinfo(hints);
    return offers;
}

void fs_ofi_forget(struct fi_info *offers) { fi_freeinfo(offers); }

// Memory.

static void close_object(void *object) {
    struct fid *fid = object;
    if (fid) fid->ops->close(fid);
}

void fs_ofi_deregister(struct fid_mr *region) { close_object(region); }

int fs_ofi_register(fs_ofi_worker *w, uintptr_t address, size_t length, uint64_t access, struct fid_mr **region) {
    const struct fi_domain_attr *attr = w->info->domain_attr;
    uint64_t key = attr->mr_mode & FI_MR_PROV_KEY ? 0 : w->next_key++;
    if (attr->mr_key_size < sizeof key) key &= (1ULL << 8 * attr->mr_key_size) - 1;
    struct fid_mr *mr;
    int status = w->domain->mr->reg(&w->domain->fid, (void *)address, length, access, 0, key, 0, &mr, NULL);
    if (status) return status;
    if (attr->mr_mode & FI_MR_ENDPOINT) {
        status = mr->fid.ops->bind(&mr->fid, &w->ep->fid, 0);
        if (!status) status = mr->fid.ops->control(&mr->fid, FI_ENABLE, NULL);
    }
    if (status) close_object(mr);
    *region = status ? NULL : mr;
    return status;
}

typedef struct fs_ofi_slab {
    struct fs_ofi_slab *next;
    uint8_t *bytes;
    struct fid_mr *region;
    fs_ofi_request requests[SLAB_BUFFERS];
} slab;

static void push(fs_ofi_request **list, fs_ofi_request *r) {
    r->next = *list;
    *list = r;
}

// Adds requests of a kind to a list, each with a buffer for one message.
static int add_slab(fs_ofi_worker *w, int kind, fs_ofi_request **list) {
    size_t size = SLAB_BUFFERS * w->max_message;
    // Shared pages stay the parent's own after a fork.
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) return -errno;
    slab *s = calloc(1, sizeof *s);
    int status = s ? 0 : -FI_ENOMEM;
    if (s && w->pins) status = fs_ofi_register(w, (uintptr_t)bytes, size, FI_SEND | FI_RECV, &s->region);
    if (status) {
        munmap(bytes, size);
        free(s);
        return status;
    }
    s->bytes = bytes;
    s->next = w->slabs;
    w->slabs = s;
    for (int i = 0; i < SLAB_BUFFERS; i++) {
        s->requests[i] = (fs_ofi_request){.kind = kind, .local.iov_base = bytes + i * w->max_message};
        if (s->region) s->requests[i].descriptor = s->region->mem_desc;
        push(list, &s->requests[i]);
    }
    return 0;
}

// Sends and transfers.

static void finish(fs_ofi_request *r, int status) {
    fs_ofi_peer *p = r->peer;
    if (!p->status) p->status = status;
    if (r->kind == FS_OFI_SEND) {
        p->pending--;
        push(&p->worker->spare, r);
    } else if (!status) {
        p->unfinished &= ~(1u << (r - p->transfers));
    }
}

static int post(fs_ofi_request *r) {
    fs_ofi_peer *p = r->peer;
    struct fid_ep *ep = p->worker->ep;
    if (p->status) return p->status;
    if (r->kind == FS_OFI_SEND) return ep->msg->send(ep, r->local.iov_base, r->local.iov_len, r->descriptor, p->address, r);
    struct fi_msg_rma m = {&r->local, &r->descriptor, 1, p->address, &r->remote, 1, r, 0};
    if (r->kind == FS_OFI_GET) return ep->rma->readmsg(ep, &m, FI_COMPLETION);
    return ep->rma->writemsg(ep, &m, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

// Posts as much of a peer's queue as the provider takes, and returns whether that was anything.
static bool drain(fs_ofi_peer *p) {
    bool moved = false;
    for (fs_ofi_request *r; (r = p->first); moved = true) {
        int status = post(r);
        if (status == -FI_EAGAIN && !p->status) break;
        p->first = r->next;
        if (status) finish(r, status);
    }
    return moved;
}

static void submit(fs_ofi_peer *p, fs_ofi_request *r) {
    r->peer = p;
    r->next = NULL;
    *(p->first ? &p->last->next : &p->first) = r;
    p->last = r;
    if (p->is_stalled) return;
    drain(p);
    if (!p->first) return;
    p->is_stalled = true;
    p->next_stalled = p->worker->stalled;
    p->worker->stalled = p;
}

static bool drain_stalled(fs_ofi_worker *w) {
    bool moved = false;
    for (fs_ofi_peer **at = &w->stalled, *p; (p = *at);) {
        moved |= drain(p);
        p->is_stalled = p->first;
        if (p->is_stalled) {
            at = &p->next_stalled;
        } else {
            *at = p->next_stalled;
        }
    }
    return moved;
}

int fs_ofi_resolve(fs_ofi_worker *w, const uint8_t *name, fi_addr_t *address) {
    int inserted = w->av->ops->insert(w->av, name, 1, address, 0, NULL);
    if (inserted < 0) return inserted;
    return inserted ? 0 : -FI_EINVAL;
}

// Even a small message asks for a completion. Otherwise its loss could not be traced to a peer.
void fs_ofi_send(uintptr_t peer, const uint8_t *head, const uint8_t *body, size_t body_length) {
    fs_ofi_peer *p = (fs_ofi_peer *)peer;
    fs_ofi_worker *w = p->worker;
    if (!p->status && !w->spare) p->status = add_slab(w, FS_OFI_SEND, &w->spare);
    if (p->status) return;
    fs_ofi_request *r = w->spare;
    w->spare = r->next;
    memcpy(r->local.iov_base, head, FS_OFI_HEAD_SIZE);
    if (body_length) memcpy((uint8_t *)r->local.iov_base + FS_OFI_HEAD_SIZE, body, body_length);
    r->local.iov_len = FS_OFI_HEAD_SIZE + body_length;
    p->pending++;
    submit(p, r);
}

void fs_ofi_transfer(uintptr_t peer, unsigned slot, bool is_put, uintptr_t local, size_t length, uintptr_t region, uint64_t remote, uint64_t key) {
    fs_ofi_peer *p = (fs_ofi_peer *)peer;
    p->unfinished |= 1u << slot;
    p->transfers[slot] = (fs_ofi_request){
        .kind = is_put ? FS_OFI_PUT : FS_OFI_GET,
        .local = {(void *)local, length},
        .descriptor = region ? ((struct fid_mr *)region)->mem_desc : NULL,
        .remote = {remote, length, key},
    };
    submit(p, &p->transfers[slot]);
}

// Progress.

static void post_receives(fs_ofi_worker *w) {
    for (fs_ofi_request *r; (r = w->unposted); w->unposted = r->next) {
        int status = w->ep->msg->recv(w->ep, r->local.iov_base, w->max_message, r->descriptor, FI_ADDR_UNSPEC, r);
        if (status && status != -FI_EAGAIN) w->status = status;
        if (status) return;
    }
}

static void take_error(fs_ofi_worker *w) {
    struct fi_cq_err_entry entry = {0};
    if (w->cq->ops->readerr(w->cq, &entry, 0) != 1) return;
    fs_ofi_request *r = entry.op_context;
    int status = entry.err ? -abs(entry.err) : -FI_EOTHER;
    if (!r) {
        w->status = status;
    } else if (r->kind == FS_OFI_RECEIVE) { // some sender has gone in the middle of a message, which its session tells
        push(&w->unposted, r);
    } else {
        finish(r, status);
    }
}

static bool take_completions(fs_ofi_worker *w) {
    struct fi_cq_msg_entry entries[FS_OFI_BATCH];
    ssize_t count = w->cq->ops->read(w->cq, entries, FS_OFI_BATCH);
    if (count == -FI_EAVAIL) {
        take_error(w);
        return true;
    }
    if (count < 0 && count != -FI_EAGAIN) w->status = count;
    for (ssize_t i = 0; i < count; i++) {
        fs_ofi_request *r = entries[i].op_context;
        if (r->kind == FS_OFI_RECEIVE) {
            w->inbox[w->lent++] = (struct iovec){r->local.iov_base, entries[i].len};
            push(&w->unposted, r);
        } else {
            finish(r, 0);
        }
    }
    return count > 0;
}

bool fs_ofi_poll(uintptr_t worker, int turns) {
    fs_ofi_worker *w = (fs_ofi_worker *)worker;
    w->lent = 0;
    post_receives(w);
    bool moved = false;
    while (turns-- > 0 && !moved) {
        moved = take_completions(w);
        moved |= drain_stalled(w);
    }
    return moved;
}

bool fs_ofi_arm(fs_ofi_worker *w) {
    if (w->fd < 0) return true;
    struct fid *cq = &w->cq->fid;
    // The provider may advance in trywait, and so make room for what is stalled.
    return !w->fabric->ops->trywait(w->fabric, &cq, 1) && !drain_stalled(w);
}

// Starting and stopping.

static int open_cq(fs_ofi_worker *w) {
    struct fi_cq_attr attr = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    struct fid_cq *cq;
    if (w->wants_fd && !w->domain->ops->cq_open(w->domain, &attr, &cq, NULL)) {
        if (!cq->fid.ops->control(&cq->fid, FI_GETWAIT, &w->fd)) {
            w->cq = cq;
            return 0;
        }
        close_object(cq);
    }
    w->fd = -1;
    attr.wait_obj = FI_WAIT_NONE;
    return w->domain->ops->cq_open(w->domain, &attr, &w->cq, NULL);
}

// A call that fails may leave its object set, though freed.
#define OPEN(name, object, call) \
    do {                         \
        w->step = name;          \
        int status = call;       \
        if (status) {            \
            object = NULL;       \
            return status;       \
        }                        \
    } while (0)

int fs_ofi_start(fs_ofi_worker *w, const struct fi_info *offer) {
    OPEN("fi_dupinfo", w->info, (w->info = fi_dupinfo(offer)) ? 0 : -FI_ENOMEM);
    w->info->tx_attr->op_flags &= ~FI_DELIVERY_COMPLETE; // only puts need it
    struct fi_av_attr av = {.type = w->info->domain_attr->av_type};
    OPEN("fi_fabric", w->fabric, fi_fabric(w->info->fabric_attr, &w->fabric, NULL));
    OPEN("fi_domain", w->domain, w->fabric->ops->domain(w->fabric, w->info, &w->domain, NULL));
    OPEN("fi_av_open", w->av, w->domain->ops->av_open(w->domain, &av, &w->av, NULL));
    OPEN("fi_cq_open", w->cq, open_cq(w));
    OPEN("fi_endpoint", w->ep, w->domain->ops->endpoint(w->domain, w->info, &w->ep, NULL));
    struct fid *ep = &w->ep->fid;
    w->step = "fi_enable";
    w->address_length = sizeof w->address;
    int status = ep->ops->bind(ep, &w->av->fid, 0);
    if (!status) status = ep->ops->bind(ep, &w->cq->fid, FI_SEND | FI_RECV);
    if (!status) status = ep->ops->control(ep, FI_ENABLE, NULL);
    if (!status) status = w->ep->cm->getname(ep, w->address, &w->address_length);
    if (status) return status;
    w->step = "making buffers";
    status = add_slab(w, FS_OFI_RECEIVE, &w->unposted);
    if (!status) status = add_slab(w, FS_OFI_SEND, &w->spare);
    if (!status) post_receives(w);
    return status ? status : w->status;
}

void fs_ofi_stop(fs_ofi_worker *w) {
    // An endpoint does not close before the regions that are bound to it. Other regions must outlast the receives in them.
    bool are_bound = w->info && w->info->domain_attr->mr_mode & FI_MR_ENDPOINT;
    for (slab *s = w->slabs; s && are_bound; s = s->next) close_object(s->region);
    close_object(w->ep);
    for (slab *s; (s = w->slabs); free(s)) {
        if (!are_bound) close_object(s->region);
        munmap(s->bytes, SLAB_BUFFERS * w->max_message);
        w->slabs = s->next;
    }
    close_object(w->cq);
    close_object(w->av);
    close_object(w->domain);
    close_object(w->fabric);
    if (w->info) fi_freeinfo(w->info);
    for (fs_ofi_peer *p; (p = w->peers); free(p)) w->peers = p->next;
    free(w);
}
