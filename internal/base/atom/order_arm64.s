#include "textflag.h"

TEXT ·AcquireFence(SB), NOSPLIT, $0-0
	DMB $0x9 // ISHLD
	RET

TEXT ·FullFence(SB), NOSPLIT, $0-0
	DMB $0xb // ISH
	RET

TEXT ·StoreFence(SB), NOSPLIT, $0-0
	DMB $0xa // ISHST
	RET

TEXT ·Relax(SB), NOSPLIT, $0-0
	YIELD
	RET
