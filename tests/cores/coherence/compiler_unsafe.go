//go:build !race

package coherence

import _ "unsafe" // for linkname

// The compiler's flag -race has a package call these. Only a runtime that is built for the race detector has its own.

//go:linkname raceread runtime.raceread
func raceread(address uintptr) { Access(address, 1, false) }

//go:linkname racewrite runtime.racewrite
func racewrite(address uintptr) { Access(address, 1, true) }

//go:linkname racereadrange runtime.racereadrange
func racereadrange(address, size uintptr) { Access(address, size, false) }

//go:linkname racewriterange runtime.racewriterange
func racewriterange(address, size uintptr) { Access(address, size, true) }

//go:linkname racefuncenter runtime.racefuncenter
func racefuncenter(uintptr) {}

//go:linkname racefuncexit runtime.racefuncexit
func racefuncexit() {}
