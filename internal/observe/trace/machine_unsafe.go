package trace

import "unsafe"

// ticks reads the processor's counter, which costs a third of what the system's clock does.
func ticks() uint64

func addressOf(s string) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.StringData(s)))) }
