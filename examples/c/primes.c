/* Counts the primes below a million. PEs take chunks from a shared counter, so none sits idle.
 *
 *   oshcc -O2 primes.c -o primes && oshrun -np 4 ./primes
 */
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>

enum { LIMIT = 1000000, CHUNK = 1000 };

static int next; /* only PE 0's is used */
static int found, total;

static bool is_prime(int n) {
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0) return false;
    return n >= 2;
}

int main(void) {
    shmem_init();
    for (int start; (start = shmem_atomic_fetch_add(&next, CHUNK, 0)) < LIMIT;)
        for (int n = start; n < start + CHUNK && n < LIMIT; n++) found += is_prime(n);

    shmem_sum_reduce(SHMEM_TEAM_WORLD, &total, &found, 1);
    if (shmem_my_pe() == 0) printf("%d primes below %d\n", total, LIMIT);
    shmem_finalize();
}
