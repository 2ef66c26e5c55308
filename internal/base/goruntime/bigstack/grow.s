// Each frame is half of the stack that it asks for. The check for room that precedes it does all the work.

TEXT ·grow512K(SB), 0, $262144-0
	RET

TEXT ·grow1M(SB), 0, $524288-0
	RET

TEXT ·grow2M(SB), 0, $1048576-0
	RET

TEXT ·grow4M(SB), 0, $2097152-0
	RET

TEXT ·grow8M(SB), 0, $4194304-0
	RET

TEXT ·grow16M(SB), 0, $8388608-0
	RET

TEXT ·grow32M(SB), 0, $16777216-0
	RET

TEXT ·grow64M(SB), 0, $33554432-0
	RET

TEXT ·grow128M(SB), 0, $67108864-0
	RET

TEXT ·grow256M(SB), 0, $134217728-0
	RET

TEXT ·grow512M(SB), 0, $268435456-0
	RET
