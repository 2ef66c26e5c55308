/* In each case one of many calls leaves its global. That line has the mark of a race. */
#include "case.h"

enum { COUNT = 1000 };

long before[COUNT] = {1}, row[COUNT] = {1}, after[COUNT] = {1};

CASE(rising) {
    long three[3];
    for (int i = 0; i < COUNT - 1 - is_fixed; i++) shmem_get(three, row + i, 3, 1); /* races */
}

CASE(scattered) {
    long three[3];
    for (int i = 0; i < COUNT; i++) shmem_get(three, row + i * 13 % (COUNT - 1 - is_fixed), 3, 1); /* races */
}

CASE(many_sizes) {
    long some[8];
    for (int i = 0; i < 100; i++) shmem_get(some, row + COUNT - 1 - i % 8 + (i == 99 && !is_fixed), 1 + i % 8, 1); /* races */
}

CASE(strides) {
    long half[COUNT];
    shmem_iget(half, row + 1, 1, 2, COUNT / 2 + !is_fixed, 1); /* races */
}

CASE(reversed_strides_of_a_buffer) {
    long *block = shmem_calloc(COUNT, sizeof(long));
    if (me == 0) shmem_iput(block, row + COUNT - 1, 1, -2, COUNT / 2 + !is_fixed, 1); /* races */
}
