package sys

import (
	"io/fs"
	"os"
)

// MemoryKills returns how many processes the kernel has killed for want of memory: in the caller's control group if that counts them, or else on the host.
func MemoryKills() int { return memoryKillsIn(os.DirFS("/")) }

func memoryKillsIn(root fs.FS) int {
	const label = "oom_kill "
	groups := controlGroupsIn(root)
	for group, isV2 := range groups.directories("memory") {
		file := "memory.oom_control"
		if isV2 {
			file = "memory.events"
		}
		if text := groups.read(group, file); text != "" {
			return Figure(text, label)
		}
	}
	return Figure(groups.read("proc", "vmstat"), label)
}
