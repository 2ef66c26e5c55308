// A worker is one endpoint of libfabric's, for all peers. Calls on it and its peers must not overlap. A status is zero or a negative error.
// The frequent calls take pointers as numbers, which spares cgo the work of checking them.
#pragma once
#include <stdbool.h>

#include "abi.h"

enum { FS_OFI_HEAD_SIZE = 16, FS_OFI_TRANSFERS = 8, FS_OFI_MAX_ADDRESS = 512, FS_OFI_BATCH = 32 };

// A request is a receive, a send or a transfer.
typedef struct fs_ofi_request {
    struct fi_context2 context; // the provider's, until the request completes
    enum { FS_OFI_RECEIVE, FS_OFI_SEND, FS_OFI_PUT, FS_OFI_GET } kind;
    struct fs_ofi_request *next;
    struct fs_ofi_peer *peer;
    struct iovec local;
    void *descriptor; // of local's registration
    struct fi_rma_iov remote;
} fs_ofi_request;

typedef struct {
    // Set before the start.
    size_t max_message;
    bool pins, wants_fd;
    uint64_t next_key;

    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_ep *ep;
    const char *step; // of the start, for its error
    uint8_t address[FS_OFI_MAX_ADDRESS];
    size_t address_length;
    int fd;     // or -1
    int status; // not zero once a message is lost

    struct fs_ofi_slab *slabs;
    fs_ofi_request *spare;       // free for sends
    fs_ofi_request *unposted;    // receives that are lent, or that the provider has not taken yet
    struct fs_ofi_peer *peers;   // all, as a request may outlive its peer's link
    struct fs_ofi_peer *stalled; // those that had a queue when last seen
    struct iovec inbox[FS_OFI_BATCH];
    size_t lent; // of the inbox's entries
} fs_ofi_worker;

typedef struct fs_ofi_peer {
    fs_ofi_worker *worker;
    fi_addr_t address;
    unsigned pending;    // sends that have not completed
    unsigned unfinished; // a bit for each transfer that has not succeeded
    int status;
    bool is_stalled;
    struct fs_ofi_peer *next, *next_stalled;
    fs_ofi_request *first, *last; // the queue of what the provider has not taken yet
    fs_ofi_request transfers[FS_OFI_TRANSFERS];
} fs_ofi_peer;

#pragma GCC visibility push(hidden)
// Returns the name of something that the library lacks, or NULL.
const char *fs_ofi_bind(void *library);
const char *fs_ofi_describe(int status);
// Returns a list for fs_ofi_forget, which is NULL if the provider has nothing that fits.
struct fi_info *fs_ofi_offers(const char *provider, bool one_sided);
void fs_ofi_forget(struct fi_info *offers);

// fs_ofi_stop frees w and its peers, even after a failed start.
int fs_ofi_start(fs_ofi_worker *w, const struct fi_info *offer);
void fs_ofi_stop(fs_ofi_worker *w);
// Lends the messages that have come, in the inbox, until the next call. Returns whether anything happened.
bool fs_ofi_poll(uintptr_t worker, int turns);
bool fs_ofi_arm(fs_ofi_worker *w);

int fs_ofi_resolve(fs_ofi_worker *w, const uint8_t *name, fi_addr_t *address);
void fs_ofi_send(uintptr_t peer, const uint8_t *head, const uint8_t *body, size_t body_length);

int fs_ofi_register(fs_ofi_worker *w, uintptr_t address, size_t length, uint64_t access, struct fid_mr **region);
void fs_ofi_deregister(struct fid_mr *region);
// The region may be zero.
void fs_ofi_transfer(uintptr_t peer, unsigned slot, bool is_put, uintptr_t local, size_t length, uintptr_t region, uint64_t remote, uint64_t key);
#pragma GCC visibility pop
