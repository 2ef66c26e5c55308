package linkage

import "debug/elf"

// IsGo reports whether Go's linker has made a program.
func IsGo(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".go.buildinfo") != nil
}
