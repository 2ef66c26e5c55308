package shmem

import "github.com/farside/farside/internal/core"

// BitwiseIn is what the bitwise calls with a mode share.
func BitwiseIn(r Remote[int], op core.AtomicOp) { bitwiseIn(acquire, r, "BitwiseIn", 0, op, 1) }
