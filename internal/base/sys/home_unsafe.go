package sys

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
)

// A Home says on which memory nodes a process belongs, and its pages. The zero Home leaves both to the kernel.
type Home struct {
	cpus   unix.CPUSet
	policy policy
}

// A policy is the kernel's rule for where new pages go.
type policy struct {
	mode  int32       // with its flags
	nodes unix.CPUSet // a set of nodes has the same form, and the kernel's most fit
}

// nodeBits is the size of policy.nodes for the kernel, which takes one off.
const nodeBits = 8*unsafe.Sizeof(unix.CPUSet{}) + 1

func getPolicy(flags uintptr) (p policy, ok bool) {
	_, _, errno := unix.RawSyscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&p.mode)), uintptr(unsafe.Pointer(&p.nodes)), nodeBits, 0, flags, 0)
	return p, errno == 0
}

// apply gives p to the part of a File that b maps. It then holds for every process, and outlasts Discard.
func (p policy) apply(b []byte, flags uintptr) {
	// A container may forbid this. Only speed depends on it.
	_, _, _ = unix.Syscall6(unix.SYS_MBIND, uintptr(mem.Pointer(b)), uintptr(len(b)), uintptr(p.mode), uintptr(unsafe.Pointer(&p.nodes)), nodeBits, flags)
}

// ChooseHome returns the Home of one of count processes that may all use the same CPUs. With no CPUs, it has only the user's policy.
func ChooseHome(cpus unix.CPUSet, index, count int) (h Home) {
	users, known := getPolicy(0)
	if !known {
		return Home{}
	}
	if users.mode != unix.MPOL_DEFAULT {
		return Home{policy: users} // or a page would follow the policy of the process that touches it
	}
	usable, _ := getPolicy(unix.MPOL_F_MEMS_ALLOWED)
	own := shareOf(within(memoryNodes(), cpus), index, count)
	var anywhere unix.CPUSet
	anywhere.Fill()
	if len(own) == len(within(memoryNodes(), anywhere)) {
		return Home{} // the kernel can then keep each page near the thread that uses it
	}
	for _, node := range own {
		if !usable.nodes.IsSet(node.id) {
			continue
		}
		h.policy.nodes.Set(node.id)
		for i, word := range node.cpus {
			h.cpus[i] |= word
		}
	}
	// Unlike MPOL_BIND, these go on to other nodes when their own are full.
	if n := h.policy.nodes.Count(); n == 1 {
		h.policy.mode = unix.MPOL_PREFERRED
	} else if n > 1 {
		h.policy.mode = unix.MPOL_PREFERRED_MANY
	}
	return h
}

// Place has the new pages of b, which is whole pages of a File, lie at h, whoever touches them first.
func (h *Home) Place(b []byte) {
	if h.policy.mode != unix.MPOL_DEFAULT {
		h.policy.apply(b, 0)
	}
}

// Gather is Place, and also moves the pages that b has already. It misses any that is in use through another mapping.
func (h *Home) Gather(b []byte) {
	if h.policy.mode == unix.MPOL_DEFAULT {
		return
	}
	// The kernel moves only what is in the page table.
	states := residency(b)
	for page := 0; page < len(states); page++ {
		first := page
		for page < len(states) && states[page]&1 != 0 {
			page++
		}
		if page > first {
			_ = unix.Madvise(b[first*PageSize:page*PageSize], unix.MADV_POPULATE_READ) // at worst, they stay where they are
		}
	}
	h.policy.apply(b, unix.MPOL_MF_MOVE)
}

// Interleaves reports whether neighbouring pages are meant to lie on different nodes.
func (h *Home) Interleaves() bool {
	mode := h.policy.mode &^ unix.MPOL_MODE_FLAGS
	return (mode == unix.MPOL_INTERLEAVE || mode == unix.MPOL_WEIGHTED_INTERLEAVE) && h.policy.nodes.Count() > 1
}

// IgnoresToucher reports whether a page goes to the same node whichever thread touches it first.
func (h *Home) IgnoresToucher() bool { return h.policy.nodes.Count() == 1 || !HasSeveralNodes() }

// Enter moves the calling thread to h. It stays free to run elsewhere.
func (h *Home) Enter() {
	moveThread(func(allowed unix.CPUSet) unix.CPUSet { return common(allowed, h.cpus) })
}

// LeaveCPU moves the calling thread to another CPU of h, if there is one. A thread that can use none of them keeps to the node that it is on.
func (h *Home) LeaveCPU() {
	moveThread(func(allowed unix.CPUSet) unix.CPUSet {
		cpu, nodes := CPU(), within(memoryNodes(), allowed)
		if atHome := common(allowed, h.cpus); atHome.Count() > 0 {
			allowed = atHome
		} else if i := slices.IndexFunc(nodes, func(n memoryNode) bool { return n.cpus.IsSet(cpu) }); i >= 0 {
			allowed = nodes[i].cpus
		}
		allowed.Clear(cpu)
		return allowed
	})
}

// moveThread moves the calling thread to one of the CPUs that pick returns, and leaves its affinity as it was.
func moveThread(pick func(allowed unix.CPUSet) unix.CPUSet) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	allowed := AllowedCPUs()
	if to := pick(allowed); to.Count() > 0 && to != allowed && unix.SchedSetaffinity(0, &to) == nil {
		_ = unix.SchedSetaffinity(0, &allowed) // it was allowed a moment ago
	}
}
