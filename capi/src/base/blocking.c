#include "base/blocking.h"

THREAD_LOCAL struct tally *current_tally;
