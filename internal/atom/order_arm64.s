#include "textflag.h"

TEXT ·AcquireFence(SB), NOSPLIT, $0-0
	DMB $0x9 // ISHLD
	RET
