/* The interface between the C library and the Go core, which is a library of
 * its own that shmem_init loads. Both sides compile this file. */
#ifndef FARSIDE_BRIDGE_H
#define FARSIDE_BRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "layout_generated.h"

/* The name of each thread that Go's runtime starts. */
#define CORE_THREAD_NAME "farside-core"

/* An exported function: what to call it in messages, and its elements. */
struct call {
    uint32_t size;       /* of an element, in bytes */
    uint8_t type;        /* a TYPE_ constant, or 0 if the core has no such type */
    uint8_t name_length;
    char name[50];
};

/* Go's exports cannot say const, except behind a typedef. */
typedef const struct call *call_t;
typedef const void *input_t;
typedef const char *text_t;

/* The job, as the core describes it once this process is attached. */
struct job_info {
    int rank, size;
    bool near_direct, all_direct, keeps_order; /* as in core.Capabilities */
    bool foreign;             /* Slurm, Hydra or mpirun started the job */
    int linger;               /* for how many milliseconds a failing PE delays its exit */
    int local_rank, near_count;     /* this PE's number among those of its host, and how many they are */
    unsigned first_near, near_in_a_row; /* the PEs whose local rank is their distance from the first */
    const int32_t *local_ranks;     /* each PE's, or -1 on another host; NULL if there is no other */
    const struct host_route *routes; /* these three are the parts of an outbox.Table, and NULL unless the transport takes records */
    struct outbox **outboxes;
    const uint32_t *unquiet;
    const uint64_t *fork_set; /* a bit for each socket that a forked child must close */
    int spin_turns;           /* how long to spin before the core takes a wait over */
    uint32_t *spins_to_skip;  /* nonzero while it is no use to spin */
    struct run_queue *run_queues; /* RUN_QUEUES of them, or NULL where a plain yield will do */
    unsigned polls_per_yield; /* how many tests may fail in a row before the core is told: a power of two */
    uint32_t *asked;          /* nonzero if the core wants to be told of the next */
    char *pe_infos;           /* PE_INFO_SIZE bytes for each PE, starting with its doorbell */
    struct lock_seat *lock_seats; /* LOCK_SEATS of them */
    uint32_t *handler_time;   /* once the job has ended, the milliseconds that exit handlers get */
    uint32_t *cut_short;      /* set by whoever says that some were cut short */
    uint32_t *in_handlers;    /* 1 from their start until this PE leaves in good order */
    int heap_fd, private_fds[2]; /* the first of those is the control file */
    struct heap_allocator *allocator; /* the core's own; see calls/allocate.c */
    uint64_t *missed_events;  /* counts the calls that the trace lacks; NULL unless the job is traced */
    uint64_t *missed_counts;  /* likewise for the profile */
    const uint64_t *moving;   /* with either, the nanoseconds for which this PE's collectives have moved data */
};

/* A team or an active set, as the core describes it. */
struct group {
    uintptr_t id; /* zero on a PE that is not a member */
    uint64_t name; /* the same on all members */
    int start, stride, size, me;
    const int32_t *among; /* the rising list of PEs that those count in, or NULL for all */
    struct node *nodes; /* where C can run a round by itself, or NULL */
    uint32_t *doorbells; /* for even and odd rounds */
    bool carries_data; /* such a round may; in a traced job the core carries it, and measures it */
};

/* An instruction in a file. */
struct code_place {
    const char *module; /* empty for the executable */
    uintptr_t address;
};

/* A block of the symmetric heap. */
struct block {
    uintptr_t id; /* the address of its heap.Extent, or zero if the allocation failed */
    uint64_t ref;
};

/* The program's executable, as the loader describes it. */
struct executable {
    uintptr_t base;      /* what is added to the addresses in the file */
    const void *headers; /* of its segments */
    int header_count;
};

/* A file of shared memory that holds one PE's globals. */
struct globals_file {
    uint64_t size; /* zero if there is none */
    uint64_t device, inode;
    int fd;        /* unless the program has closed it since */
};

/* The block that holds every PE's globals. */
struct globals {
    uint64_t ref;
    bool file_is_mapped;         /* over this PE's copy of the block, by all PEs of the host */
    const bool *same_executable; /* for each PE, or NULL if all run this PE's */
};

/* An address in a PE's symmetric memory, for the transport. */
struct target {
    uint64_t ref;
    int pe;
    uint32_t context;
};

/* A lock in a job on several hosts. */
struct far_lock {
    uint64_t ref;
    bool on_every_pe;
};

struct byte_strides {
    ptrdiff_t remote_step, local_step;
    size_t block, count;
};

struct atomic_op {
    uint64_t operand, expected;
    int op;
};

typedef bool (*predicate_t)(void *argument);
/* As wait.Unmet, with the values widened to 64 bits. */
struct unmet {
    size_t count; /* of the elements that are still waited for */
    ptrdiff_t index;
    uint64_t wanted, seen;
    int cmp;
    bool is_signed;
};
typedef struct unmet (*describer_t)(void *argument);
typedef void (*fold_t)(int op, void *result, const void *a, const void *b, size_t bytes);

/* What the core needs from the library. */
struct hooks {
    bool (*add_arena)(int index, char *all, size_t stride, size_t file_offset);
    void (*drop_arena)(int index);
    void (*sleep)(uint32_t *word, uint32_t seen, int64_t nanoseconds);
    bool (*alone)(void);
    void (*hold_closed_streams)(void), (*release_closed_streams)(void);
    void (*flush)(void);
    void (*leave)(int status), (*oversee_exit)(int status); /* neither returns */
    text_t core_path;
};
typedef const struct hooks *hooks_t;

/* The words by which a PE wakes the checker, and learns that it has stopped reading. */
struct check_reader {
    uint32_t *doorbell, *forsaken;
};

/* What the library needs from the core. A call that is misused ends the job. */
struct core {
    bool (*prepare_thread)(size_t stack_size, bool is_main_thread); /* reports whether signal handlers fit */
    void (*attach)(call_t, hooks_t, struct job_info *);
    void (*init)(call_t, struct group *world, struct group *shared);
    void (*finalize)(call_t);
    void (*fail)(call_t, text_t cause);
    void (*announce_exit)(int status, bool on_purpose);
    void (*depart)(void);

    struct block (*allocate)(call_t, size_t count, size_t size, size_t alignment, bool zero);
    struct globals (*allocate_globals)(call_t, struct executable, struct globals_file, size_t size);
    struct block (*resize)(call_t, uintptr_t block, size_t size);
    void (*release)(uintptr_t block); /* once all PEs have met to free it */
    void (*watch_warmth)(void);

    bool (*split_strided)(call_t, uintptr_t team, int start, int stride, int size, struct group *child);
    bool (*split_2d)(call_t, uintptr_t team, int length, struct group *row, struct group *column);
    void (*destroy)(call_t, uintptr_t team);
    struct group (*active_set)(call_t, int start, int log_stride, int size, uint64_t tag);
    void (*forget_set)(uintptr_t group);

    void (*meet)(call_t, uintptr_t group, struct signature);
    void (*finish_round)(call_t, uintptr_t group);
    void (*broadcast)(call_t, uintptr_t group, void *dest, input_t source, size_t bytes, int root);
    void (*collect)(call_t, uintptr_t group, void *dest, size_t room, input_t source, size_t bytes);
    void (*fixed_collect)(call_t, uintptr_t group, void *dest, input_t source, size_t bytes);
    void (*all_to_all)(call_t, uintptr_t group, void *dest, input_t source, size_t bytes);
    void (*reduce)(call_t, uintptr_t group, int kind, int op, fold_t, void *dest, input_t source, size_t bytes);

    void (*await)(call_t, predicate_t ready, describer_t, void *argument);
    void (*keeps_failing)(call_t, unsigned failures, describer_t, void *argument);
    void (*lock_keeps_failing)(call_t, unsigned failures, void *lock_word, struct far_lock); /* that if the word is NULL */
    void (*await_front)(call_t, void *lock_word, uint16_t ticket);
    void (*await_turn)(call_t, void *lock_word, uint16_t ticket);
    void (*lock_far)(call_t, struct far_lock);
    bool (*try_lock_far)(call_t, struct far_lock);
    void (*unlock_far)(call_t, struct far_lock);

    /* As core.Transport. */
    void (*put)(call_t, struct target, input_t source, size_t bytes, bool later);
    void (*put_signal)(call_t, struct target, input_t source, size_t bytes, bool later, uint64_t signal_ref, struct atomic_op);
    void (*put_strided)(call_t, struct target, input_t source, struct byte_strides);
    void (*get)(call_t, struct target, void *dest, size_t bytes, bool later);
    void (*get_strided)(call_t, struct target, void *dest, struct byte_strides);
    void (*atomic)(call_t, struct target, int width, struct atomic_op, void *result, bool later);
    void (*fence)(call_t, uint32_t context);
    void (*quiet)(call_t, uint32_t context);
    void (*quiet_on)(call_t, uint32_t context, int64_t *pes, size_t count);
    void (*lend)(int pe);

    /* These four return zero if memory has run out. A site has either a stack, as in struct call_name, or places. */
    uint32_t (*store_site)(int category, text_t name, text_t stack, struct code_place *, size_t places);
    uintptr_t (*new_book)(struct book **);
    struct tally *(*tally_of)(uintptr_t book, uint32_t site);
    struct track *(*new_track)(void);
    bool (*make_room)(struct track *); /* false once the trace has stopped */
    void (*flush_files)(void);

    void (*ask_for_check)(call_t);
    uint32_t *(*start_check)(void); /* returns the counter of tickets, or NULL unless the job is checked */
    uint32_t (*check_name)(text_t name);
    struct track *(*new_check_track)(void);
    struct check_reader (*check_reader)(void);
    void (*add_check_module)(text_t path, uintptr_t base, uintptr_t start, uintptr_t end);
};

#endif
