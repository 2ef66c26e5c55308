package placement

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Host is the CPUs that a job may use on one machine.
type Host struct {
	CPUs  []int // in rising order
	Sysfs fs.FS // as in /sys/devices/system/cpu
}

// ThisHost returns the CPUs that the calling thread may use.
func ThisHost() (Host, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return Host{}, fmt.Errorf("cannot read the allowed CPUs: %w", err)
	}
	h := Host{Sysfs: os.DirFS("/sys/devices/system/cpu")}
	for cpu, count := 0, allowed.Count(); len(h.CPUs) < count; cpu++ {
		if allowed.IsSet(cpu) {
			h.CPUs = append(h.CPUs, cpu)
		}
	}
	return h, nil
}

// parts divides the CPUs into units of one kind.
func (h Host) parts(unit Unit) (parts [][]int) {
	numbers := map[string]int{}
	for _, cpu := range h.CPUs {
		name := h.nameOf(unit, cpu)
		if _, known := numbers[name]; !known {
			numbers[name], parts = len(parts), append(parts, nil)
		}
		parts[numbers[name]] = append(parts[numbers[name]], cpu)
	}
	return parts
}

// nameOf returns what the CPUs of one unit share. Where the kernel does not say, a core has one CPU, and any other unit has all.
func (h Host) nameOf(unit Unit, cpu int) string {
	folder := "cpu" + strconv.Itoa(cpu)
	switch unit {
	case Slot, Node:
		return ""
	case Thread:
		return folder
	case Core:
		return cmp.Or(h.read(folder, "topology/thread_siblings_list"), folder)
	case Socket:
		return h.read(folder, "topology/physical_package_id")
	case NUMA:
		links, _ := fs.Glob(h.Sysfs, folder+"/node[0-9]*") // the pattern is sound
		return path.Base(strings.Join(links, ""))
	}
	caches, _ := fs.Glob(h.Sysfs, folder+"/cache/index*")
	for _, cache := range caches {
		if "l"+h.read(cache, "level")+"cache" == string(unit) {
			return h.read(cache, "shared_cpu_list")
		}
	}
	return ""
}

func (h Host) read(folder, file string) string {
	text, _ := fs.ReadFile(h.Sysfs, folder+"/"+file)
	return strings.TrimSpace(string(text))
}

// coresFirst orders cpus: one of each core, then a second of each, and so on.
func (h Host) coresFirst(cpus []int) []int {
	seen, round := map[string]int{}, map[int]int{}
	for _, cpu := range cpus {
		core := h.nameOf(Core, cpu)
		round[cpu] = seen[core]
		seen[core]++
	}
	return slices.SortedStableFunc(slices.Values(cpus), func(a, b int) int { return cmp.Compare(round[a], round[b]) })
}
