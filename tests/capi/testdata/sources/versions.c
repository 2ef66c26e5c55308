/* Calls some of what SHMEMX_VERSION has, and takes names of each later version for itself. */
#include <pshmem.h>
#include <shmemx.h>

#if SHMEM_MINOR_VERSION != SHMEMX_VERSION - 100 || _SHMEM_MINOR_VERSION != SHMEM_MINOR_VERSION
#error the header claims another version
#endif

#ifdef __cplusplus /* where a function would be just another overload */
struct own {
    int operator()() const { return 7; }
};
#define OWN(name) own name;
#else
#define OWN(name) int name(void) { return 7; }
#endif

#if SHMEMX_VERSION < 101
OWN(shmem_char_p)
#endif
#if SHMEMX_VERSION < 102
OWN(shmem_init) OWN(shmem_malloc) OWN(shmem_global_exit)
#endif
#if SHMEMX_VERSION < 103
OWN(shmem_put) OWN(shmem_put8) OWN(shmem_putmem_nbi) OWN(shmem_int_fetch) OWN(shmem_alltoall64) OWN(SHMEM_ALLTOALL_SYNC_SIZE)
#endif
#if SHMEMX_VERSION < 104
OWN(shmem_calloc) OWN(shmem_uint64_put) OWN(shmem_atomic_add) OWN(shmem_long_test) OWN(shmem_sync) OWN(shmem_ctx_t) OWN(SHMEM_SYNC_SIZE)
#endif
#if SHMEMX_VERSION < 105
OWN(shmem_int_alltoall) OWN(pshmem_int_alltoall) OWN(shmem_broadcast) OWN(shmem_broadcastmem) OWN(shmem_complexd_sum_reduce)
OWN(shmem_long_test_any) OWN(shmem_signal_wait_until) OWN(shmem_team_t) OWN(SHMEM_TEAM_WORLD) OWN(SHMEM_CTX_INVALID)
#endif
#if SHMEMX_VERSION < 106
OWN(shmem_ibput) OWN(shmem_signal_add) OWN(shmem_sum_inscan) OWN(shmem_team_ptr) OWN(shmem_pe_quiet) OWN(SHMEM_CTX_SESSION_BATCH)
#endif

static long word, work[_SHMEM_BARRIER_SYNC_SIZE];

int main(void) {
    start_pes(0);
    int next = (_my_pe() + 1) % _num_pes();
    long want = 1;
    shmem_swap(&word, 1L, next);
    shmem_udcflush();
    shmem_barrier(0, 0, _num_pes(), work);
#if SHMEMX_VERSION >= 103
    shmem_add(&word, 1L, next), want++;
#endif
#if SHMEMX_VERSION >= 104
    shmem_atomic_inc(SHMEM_CTX_DEFAULT, &word, next), want++;
    shmem_wait_until(&word, SHMEM_CMP_EQ, want);
    shmem_sync(0, 0, _num_pes(), work);
#endif
#if SHMEMX_VERSION >= 105
    shmem_sync(SHMEM_TEAM_WORLD);
#else
    if (shmem_int_alltoall() != 7) return 1;
#endif
    shmem_barrier_all();
    return word != want;
}
