// The part of libfabric's binary interface that the carrier uses, as of its symbol version FABRIC_1.3. A structure
// that the library allocates ends at the last field needed. Fields that are not needed have names that start with _.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#define FI_MSG (1ULL << 1)
#define FI_RMA (1ULL << 2)
#define FI_READ (1ULL << 8)
#define FI_WRITE (1ULL << 9)
#define FI_RECV (1ULL << 10)
#define FI_SEND (1ULL << 11)
#define FI_REMOTE_READ (1ULL << 12)
#define FI_REMOTE_WRITE (1ULL << 13)
#define FI_COMPLETION (1ULL << 24)
#define FI_DELIVERY_COMPLETE (1ULL << 28)
#define FI_CONTEXT2 (1ULL << 52)
#define FI_ASYNC_IOV (1ULL << 57)
#define FI_CONTEXT (1ULL << 59)
#define FI_ADDR_UNSPEC (~0ULL)

enum {
    FI_MR_LOCAL = 1 << 2,
    FI_MR_VIRT_ADDR = 1 << 4,
    FI_MR_ALLOCATED = 1 << 5,
    FI_MR_PROV_KEY = 1 << 6,
    FI_MR_ENDPOINT = 1 << 9,
    FI_EP_RDM = 3,
    FI_THREAD_DOMAIN = 3,
    FI_PROGRESS_MANUAL = 2,
    FI_RM_ENABLED = 2,
    FI_CQ_FORMAT_MSG = 2,
    FI_WAIT_NONE = 0,
    FI_WAIT_FD = 3,
    FI_GETWAIT = 5,
    FI_ENABLE = 6,
    FI_EAGAIN = 11,
    FI_ENOMEM = 12,
    FI_EINVAL = 22,
    FI_EOTHER = 256,
    FI_EAVAIL = 259,
};

typedef uint64_t fi_addr_t;

struct fi_context2 {
    void *internal[8];
};

// What a provider offers.

struct fi_tx_attr {
    uint64_t _caps, _mode;
    uint64_t op_flags;
};

struct fi_ep_attr {
    unsigned type;
};

struct fi_domain_attr {
    void *_domain, *_name;
    unsigned threading;
    unsigned _control_progress;
    unsigned data_progress;
    unsigned resource_mgmt;
    unsigned av_type;
    int mr_mode;
    size_t mr_key_size;
};

struct fi_fabric_attr {
    void *_fabric;
    char *name;
    char *prov_name;
};

struct fi_info {
    struct fi_info *next;
    uint64_t caps;
    uint64_t mode;
    uint32_t _addr_format;
    size_t _address_lengths[2];
    void *_addresses[2], *_handle;
    struct fi_tx_attr *tx_attr;
    void *_rx_attr;
    struct fi_ep_attr *ep_attr;
    struct fi_domain_attr *domain_attr;
    struct fi_fabric_attr *fabric_attr;
};

// Objects. Each starts with a fid, and has its methods in tables.

struct fid {
    size_t _class;
    void *_context;
    struct fi_ops *ops;
};

struct fid_fabric {
    struct fid fid;
    struct fi_ops_fabric *ops;
};

struct fid_domain {
    struct fid fid;
    struct fi_ops_domain *ops;
    struct fi_ops_mr *mr;
};

struct fid_av {
    struct fid fid;
    struct fi_ops_av *ops;
};

struct fid_cq {
    struct fid fid;
    struct fi_ops_cq *ops;
};

struct fid_ep {
    struct fid fid;
    void *_ops;
    struct fi_ops_cm *cm;
    struct fi_ops_msg *msg;
    struct fi_ops_rma *rma;
};

struct fid_mr {
    struct fid fid;
    void *mem_desc;
    uint64_t key;
};

// Arguments, which the caller allocates.

struct fi_av_attr {
    unsigned type;
    uint64_t _rest[5];
};

struct fi_cq_attr {
    uint64_t _size, _flags;
    unsigned format;
    unsigned wait_obj;
    uint64_t _rest[2];
};

struct fi_cq_msg_entry {
    void *op_context;
    uint64_t _flags;
    size_t len;
};

struct fi_cq_err_entry {
    void *op_context;
    uint64_t _entry[6];
    int err;
    uint64_t _rest[3]; // with the field that 1.20 added
};

struct fi_rma_iov {
    uint64_t addr;
    size_t len;
    uint64_t key;
};

struct fi_msg_rma {
    const struct iovec *msg_iov;
    void **desc;
    size_t iov_count;
    fi_addr_t addr;
    const struct fi_rma_iov *rma_iov;
    size_t rma_iov_count;
    void *context;
    uint64_t _data;
};

// Methods.

struct fi_ops {
    size_t _size;
    int (*close)(struct fid *);
    int (*bind)(struct fid *, struct fid *, uint64_t);
    int (*control)(struct fid *, int, void *);
};

struct fi_ops_fabric {
    size_t _size;
    int (*domain)(struct fid_fabric *, struct fi_info *, struct fid_domain **, void *);
    void *_others[3];
    int (*trywait)(struct fid_fabric *, struct fid **, int);
};

struct fi_ops_domain {
    size_t _size;
    int (*av_open)(struct fid_domain *, struct fi_av_attr *, struct fid_av **, void *);
    int (*cq_open)(struct fid_domain *, struct fi_cq_attr *, struct fid_cq **, void *);
    int (*endpoint)(struct fid_domain *, struct fi_info *, struct fid_ep **, void *);
};

struct fi_ops_mr {
    size_t _size;
    int (*reg)(struct fid *, const void *, size_t, uint64_t, uint64_t, uint64_t, uint64_t, struct fid_mr **, void *);
};

struct fi_ops_av {
    size_t _size;
    int (*insert)(struct fid_av *, const void *, size_t, fi_addr_t *, uint64_t, void *);
};

struct fi_ops_cq {
    size_t _size;
    ssize_t (*read)(struct fid_cq *, void *, size_t);
    void *_readfrom;
    ssize_t (*readerr)(struct fid_cq *, struct fi_cq_err_entry *, uint64_t);
};

struct fi_ops_cm {
    size_t _size;
    void *_setname;
    int (*getname)(struct fid *, void *, size_t *);
};

struct fi_ops_msg {
    size_t _size;
    ssize_t (*recv)(struct fid_ep *, void *, size_t, void *, fi_addr_t, void *);
    void *_others[2];
    ssize_t (*send)(struct fid_ep *, const void *, size_t, void *, fi_addr_t, void *);
};

struct fi_ops_rma {
    size_t _size;
    void *_reads[2];
    ssize_t (*readmsg)(struct fid_ep *, const struct fi_msg_rma *, uint64_t);
    void *_writes[2];
    ssize_t (*writemsg)(struct fid_ep *, const struct fi_msg_rma *, uint64_t);
};
