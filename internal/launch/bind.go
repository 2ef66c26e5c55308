package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// A Pinning says how PEs are pinned to CPUs. A pointer to one is a flag value.
type Pinning int

const (
	// BindNone leaves placement to the kernel.
	BindNone Pinning = iota
	// BindCore pins PEs round-robin to the allowed CPUs, distinct physical cores first.
	BindCore
)

var pinningNames = []string{BindNone: "none", BindCore: "core"}

func (b *Pinning) String() string { return pinningNames[*b] }

// Type lists the names that Set accepts.
func (*Pinning) Type() string { return "core|none" }

// Set chooses a binding by name.
func (b *Pinning) Set(name string) error {
	i := slices.Index(pinningNames, name)
	if i < 0 {
		return errors.New("want core or none")
	}
	*b = Pinning(i)
	return nil
}

// A binder pins the calling thread, whose next child inherits the CPU before
// it runs its first instruction.
type binder struct {
	allowed unix.CPUSet
	order   []int
}

func newBinder() (*binder, error) {
	b := &binder{}
	if err := unix.SchedGetaffinity(0, &b.allowed); err != nil {
		return nil, fmt.Errorf("cannot read the allowed CPUs: %w", err)
	}
	var cpus []int
	for cpu, count := 0, b.allowed.Count(); len(cpus) < count; cpu++ {
		if b.allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	b.order = coresFirst(cpus, physicalCore)
	return b, nil
}

func (b *binder) pin(rank int) error {
	var one unix.CPUSet
	one.Set(b.order[rank%len(b.order)])
	return os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinity(0, &one))
}

func (b *binder) unpin() {
	_ = unix.SchedSetaffinity(0, &b.allowed) // a pinned keeper still works
}

// coresFirst orders cpus: one of each core, then a second of each, and so on.
func coresFirst(cpus []int, coreOf func(cpu int) string) []int {
	seen, round := map[string]int{}, map[int]int{}
	for _, cpu := range cpus {
		core := coreOf(cpu)
		round[cpu] = seen[core]
		seen[core]++
	}
	return slices.SortedStableFunc(slices.Values(cpus), func(a, b int) int { return cmp.Compare(round[a], round[b]) })
}

// physicalCore returns a name that the hardware threads of one core share.
// Without sysfs all names are empty, which keeps the CPUs in numerical order.
func physicalCore(cpu int) string {
	siblings, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	return string(siblings)
}
