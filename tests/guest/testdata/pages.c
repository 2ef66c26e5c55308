/* Prints, for each PE, the memory nodes that have any of its symmetric pages, or with "cpus" those that it has run on.
 *
 * With "fork", the PE forks before shmem_init, so its globals are copied into the heap.
 * With "threads", two threads on different nodes each touch half a block.
 * With "cpus", the last two PEs keep meeting on one CPU, until Farside parts them. */
#define _GNU_SOURCE
#include <sched.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, SIZE = 64 * PAGE, NODES = 2, MEETINGS = 6 };

static char initialised[SIZE] = {[0 ... SIZE - 1] = 1}, early[SIZE], untouched[SIZE];

static unsigned nodes_of(volatile char *bytes) {
    unsigned nodes = 0;
    for (int i = 0; i < SIZE; i += PAGE) {
        volatile char *page = bytes + i;
        int node = -1;
        ++*page; /* the kernel tells only of pages that this process has used */
        if (syscall(SYS_move_pages, 0, 1, &page, NULL, &node, 0) != 0 || node < 0) abort();
        nodes |= 1u << node;
    }
    return nodes;
}

static unsigned nodes_of_pages(void) {
    char *heap = shmem_malloc(SIZE);
    int other = shmem_n_pes() - 1 - shmem_my_pe();
    for (int i = 0; i < SIZE; i += PAGE) {
        shmem_char_p(heap + i, 1, other);
        shmem_char_p(untouched + i, 1, other);
    }
    shmem_barrier_all();
    return nodes_of(heap) | nodes_of(initialised) | nodes_of(early) | nodes_of(untouched);
}

static void pin_to(int cpu) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (sched_setaffinity(0, sizeof one, &one)) abort();
}

static unsigned nodes_of_halves(void) {
    char *heap = shmem_malloc(SIZE);
#pragma omp parallel for num_threads(NODES)
    for (int node = 0; node < NODES; node++) {
        pin_to(2 * node);
        memset(heap + node * SIZE / NODES, 1, SIZE / NODES);
    }
    return nodes_of(heap);
}

static void move_to(int cpu) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) abort();
    pin_to(cpu);
    if (sched_setaffinity(0, sizeof allowed, &allowed)) abort();
}

static unsigned own_node(void) {
    unsigned node;
    getcpu(NULL, &node);
    return 1u << node;
}

static unsigned nodes_of_cpus(void) {
    static int cpu, cpus[2];
    unsigned nodes = own_node();
    shmem_team_t pair;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, shmem_n_pes() - 2, 1, 2, NULL, 0, &pair);
    for (int meetings = 0; pair != SHMEM_TEAM_INVALID && meetings < MEETINGS;) {
        nodes |= own_node();
        cpu = sched_getcpu();
        shmem_int_fcollect(pair, cpus, &cpu, 1);
        if (cpus[0] != cpus[1]) {
            move_to(cpus[0]);
            meetings++;
        }
        shmem_team_sync(pair);
    }
    return nodes;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    memset(early, 1, SIZE);
    if (strcmp(mode, "fork") == 0) {
        if (fork() == 0) _exit(0);
        wait(NULL);
    }
    shmem_init();
    static unsigned nodes;
    nodes = strcmp(mode, "cpus") == 0 ? nodes_of_cpus() : strcmp(mode, "threads") == 0 ? nodes_of_halves() : nodes_of_pages();
    shmem_barrier_all();
    for (int pe = 0; shmem_my_pe() == 0 && pe < shmem_n_pes(); pe++) {
        for (int node = 0; node < NODES; node++)
            if (shmem_uint_g(&nodes, pe) >> node & 1) printf("%d", node);
        putchar(pe + 1 < shmem_n_pes() ? ' ' : '\n');
    }
    shmem_finalize();
    return 0;
}
