/* Threads whose buffers come from some allocator, which passes memory between them. */
#include <unistd.h>

#include <memory>
#include <thread>
#include <vector>

#include "case.h"

#ifdef OWN_NEW
void *operator new(size_t size) { return static_cast<char *>(malloc(size + 16)) + 16; }
__attribute__((noinline)) void operator delete(void *p) noexcept { free(p ? static_cast<char *>(p) - 16 : p); }
void operator delete(void *p, size_t) noexcept { operator delete(p); }
#endif

long data[64], done;

static void churn(int rounds) {
    for (int i = 0; i < rounds; i++) {
        std::vector<long> small(8), large(1 << 13);
        std::unique_ptr<long[]> array(new long[64]);
        shmem_get(small.data(), data, 8, 0), shmem_get(large.data(), data, 8, 0), shmem_get(array.get(), data, 64, 0);
    }
}

CASE(reuse) {
    for (int i = 0; i < 20; i++) {
        std::thread([] { churn(10), shmem_atomic_inc(&done, me); }).detach();
        usleep(1000);
    }
    shmem_wait_until(&done, SHMEM_CMP_EQ, 20);
}

/* So many threads end at once that the C library frees their tables. */
CASE(reuse_of_a_threads_tables) {
    for (int i = 0; i < 20; i++) std::thread([i] { usleep(1000 * i), churn(1), shmem_atomic_inc(&done, me); }).detach();
    std::thread([] {}).detach();
    usleep(60000);
    shmem_wait_until(&done, SHMEM_CMP_EQ, 20);
}

CASE(tracks_fill_inside_the_allocator) {
    auto work = [] {
        for (int i = 0; i < 30000; i++) use(reinterpret_cast<long>(std::make_unique<long>().get()));
    };
    std::thread other(work);
    work();
    other.join();
}

CASE(still_finds_races) {
    static std::vector<long> buffer(8);
    std::thread other([] { shmem_get(buffer.data(), data, 8, 0); }); /* races */
    FIX(other.join());
    use(buffer[0]); /* races */
    if (!is_fixed) other.join();
}
