// PE 0 ends the job in the way that the argument names, while each other PE does something else.
// Every PE has output in cout and in a static file stream. Files go to the current folder.
#include <shmem.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

static int me;
static long ready, word, sum;
static std::ofstream file;

// Its calls have no result, so it runs to its end.
static struct Owner {
    long *block;
    std::ofstream file;
    ~Owner() {
        if (!block) return;
        shmem_long_p(block, 1, 0);
        shmem_quiet();
        shmem_barrier_all();
        shmem_free(block);
        shmem_finalize();
        file << "destructor";
    }
} owner;

static struct Pool {
    std::atomic<bool> stop;
    std::thread worker;
    ~Pool() {
        stop = true;
        if (worker.joinable()) worker.join();
    }
} pool;

static std::vector<long> data(1 << 20);
static std::thread never_joined;

static void compute() {
    for (;;)
        for (volatile long &x : data) x = x + 1;
}

static void end_job(const std::string &how) {
    shmem_long_wait_until(&ready, SHMEM_CMP_EQ, shmem_n_pes());
    usleep(20000);
    if (how == "misuse") shmem_long_p(&word, 1, -1);
    if (how == "exit" || how == "kill") owner.file << "destructor" << std::flush, owner.block = nullptr;
    if (how == "exit") std::exit(3);
    if (how == "kill") std::cout.flush(), file.flush(), raise(SIGKILL);
    shmem_global_exit(std::stoi(how));
}

int main(int, char **argv) {
    std::ios::sync_with_stdio(false);
    int provided, input[2];
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    owner.block = static_cast<long *>(shmem_malloc(8));
    owner.file.open("owner." + std::to_string(me));
    file.open("file." + std::to_string(me));
    file << "file";
    std::cout << "<" << me << ">";
    if (me > 0) { // these can get no answer
        std::atexit([] { shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &word, 1), std::cout << "reduced"; });
        std::atexit([] { shmem_long_wait_until(&word, SHMEM_CMP_EQ, -1); });
    }
    shmem_long_atomic_inc(&ready, 0);
    shmem_quiet();
    switch (me) {
    case 0: end_job(argv[1]); break;
    case 1: shmem_barrier_all(); break;
    case 2: compute(); break;
    case 3: {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        if (pipe(input) == 0) getc(fdopen(input[0], "r"));
        break;
    }
    case 4:
        pool.worker = std::thread([] {
            while (!pool.stop) usleep(1000);
        });
        never_joined = std::thread(compute);
        shmem_long_wait_until(&word, SHMEM_CMP_EQ, -1);
        break;
    default:
        for (long i = 0;; i++) file << "\n" << i;
    }
    std::cout << "released";
}
