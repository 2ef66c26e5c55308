// Blocksignals edits the core library so that its threads keep SIGCHLD, SIGPROF,
// SIGSTKFLT and SIGRTMIN blocked, as they do every other asynchronous signal.
//
// Go's runtime unblocks these in each of its threads, and has no setting
// against it. A C program's handler would then run on a goroutine's small
// stack, and its sigwait would miss them. The runtime goes by one bit in a table.
package main

import (
	"debug/elf"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"syscall"
)

// The layout of runtime.sigtable on 64-bit Linux. It is checked before anything is written.
const (
	entries, entrySize               = 65, 24
	notify, throw, unblock, setStack = 1 << 0, 1 << 2, 1 << 7, 1 << 6
)

// sigRTMin is the GNU C library's. The runtime takes it for a signal that musl reserves.
const sigRTMin = syscall.Signal(34)

// otherFlags holds the rest of the first byte of each signal's flags.
var otherFlags = map[syscall.Signal]byte{syscall.SIGCHLD: notify, syscall.SIGPROF: notify, syscall.SIGSTKFLT: throw, sigRTMin: setStack}

func block(library *os.File) error {
	f, err := elf.NewFile(library)
	if err != nil {
		return err
	}
	symbols, err := f.Symbols()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "runtime.sigtable" })
	if i < 0 || symbols[i].Size != entries*entrySize {
		return errors.New("this version of Go has no table of signals in the known form")
	}
	section := f.Sections[symbols[i].Section]
	for signal, others := range otherFlags {
		at := int64(section.Offset+symbols[i].Value-section.Addr) + int64(signal)*entrySize
		var flags [1]byte
		if _, err := library.ReadAt(flags[:], at); err != nil {
			return err
		}
		switch flags[0] {
		case others: // edited before
		case others | unblock:
			if _, err := library.WriteAt([]byte{others}, at); err != nil {
				return err
			}
		default:
			return fmt.Errorf("this version of Go has the unknown flags %#x for %v", flags[0], signal)
		}
	}
	return nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: blocksignals LIBRARY")
	}
	library, err := os.OpenFile(os.Args[1], os.O_RDWR, 0)
	if err == nil {
		err = errors.Join(block(library), library.Close())
	}
	if err != nil {
		log.Fatalf("blocksignals: %s: %v", os.Args[1], err)
	}
}
