// The check for room that precedes this frame does all the work.
TEXT ·Grow(SB), 0, $3145728-0
	RET
