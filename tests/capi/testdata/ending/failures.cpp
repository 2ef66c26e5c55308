// The first argument says how PE 0 ends the job, the second which PE fails on its way out, and the third how.
// PE 1 is in a barrier by then, and PE 2 computes. Every PE has output in cout.
#include <shmem.h>
#include <signal.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

static long ready, word;
static const char *failure = "";
static int *volatile nowhere;

static bool fails_by(const std::string &name) { return name == failure; }

static void handler() {
    if (fails_by("segv")) *nowhere = 1;
    if (fails_by("abort")) std::abort();
    if (fails_by("thread")) std::thread([] { *nowhere = 1; }).join();
    if (fails_by("exit")) std::exit(5);
    if (fails_by("_exit")) _exit(5);
    if (fails_by("SIGTERM")) raise(SIGTERM);
    if (fails_by("SIGTRAP")) raise(SIGTRAP);
    if (fails_by("SIGKILL")) raise(SIGKILL);
}

static struct Thrower {
    ~Thrower() noexcept(false) {
        if (fails_by("throw")) throw std::runtime_error("unsaved");
    }
} thrower;

__attribute__((destructor)) static void last_of_all() {
    if (fails_by("destructor")) *nowhere = 1;
}

int main(int, char **argv) {
    std::ios::sync_with_stdio(false);
    shmem_init();
    const int me = shmem_my_pe();
    const std::string end = argv[1];
    if (me == std::stoi(argv[2])) failure = argv[3];
    std::atexit(handler);
    std::cout << "<" << me << ">";
    shmem_long_atomic_inc(&ready, 0);
    shmem_quiet();
    if (me == 1) shmem_barrier_all();
    for (volatile bool computes = me == 2; computes;) continue;
    shmem_long_wait_until(&ready, SHMEM_CMP_EQ, shmem_n_pes());
    if (end == "misuse") shmem_long_p(&word, 1, -1);
    if (end == "return") return 3;
    shmem_global_exit(std::stoi(end));
}
