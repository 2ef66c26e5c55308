/* The deprecated place of this header. */
#include <shmem.h>
