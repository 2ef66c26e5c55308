// A thread writes numbered lines without end, and PE 0 ends the job once it waits for their reader.
// The arguments say how it writes, which thread it is, and how the job ends. The file "ending" appears just before that.
#include <shmem.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

static std::string how;
static std::ofstream file;
static long lines, word;

static void count() {
    std::ostream &out = how == "fifo" ? file : std::cout;
    const std::string padding(how == "long" ? 3000 : 20, ' ');
    for (long i = 0;; i++) {
        if (how == "printf") std::printf("%ld%s\n", i, padding.c_str());
        else out << i << padding << '\n';
        if (how == "flush") out.flush();
        __atomic_store_n(&lines, i + 1, __ATOMIC_RELAXED);
    }
}

static void await_stall(int writer) {
    for (long before = 0, now = 0; now == 0 || now != before; usleep(100000)) {
        before = now;
        now = shmem_long_atomic_fetch(&lines, writer);
    }
}

int main(int, char **argv) {
    std::ios::sync_with_stdio(false);
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    how = argv[1];
    const std::string who = argv[2], end = argv[3];
    const int me = shmem_my_pe(), writer = who == "ender's worker" ? 0 : 1;
    if (me == writer) {
        if (how == "fifo") file.open("fifo");
        if (how == "slow handler") std::atexit([] { usleep(500000); });
        if (who == "main") count();
        std::thread(count).detach();
    }
    if (me != 0) shmem_barrier_all();
    await_stall(writer);
    std::ofstream("ending").close();
    if (end == "misuse") shmem_long_p(&word, 1, -1);
    shmem_global_exit(0);
}
