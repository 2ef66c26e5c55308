/* Extensions to OpenSHMEM. The standard asks for this file even where there are none to declare. */
#include <shmem.h>
