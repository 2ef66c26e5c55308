// Scenarios is the program that the tests in the folder above run as a job. Its
// first argument names a scenario, and the others belong to that.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/farside/farside/shmem"
)

// These call Init themselves, or do something before it.
var programs = map[string]func(){
	"leave-while-others-block": leaveWhileOthersBlock,
	"block-alone":              blockAlone,
	"fail-amid-clean-ups":      func() { shmem.Main(failAmidCleanUps) },
	"fail-in-stuck-job":        func() { shmem.Main(failInStuckJob) },
	"mismatch-and-sleep":       func() { run(mismatchAndSleep) },
	"panic-amid-clean-ups":     func() { run(panicAmidCleanUps) },
	"word-error":               func() { shmem.Main(wordErrorAfterCleanUp) },
	"fail-without-main":        failWithoutMain,
	"faulty-line":              faultyLine,
	"own-threads":              func() { runtime.GOMAXPROCS(7); run(threads) },
	"leave-open":               func() { shmem.Main(leaveOpen) },
	"nested-init":              nestedInit,
}

// These run under shmem.Main.
var scenarios = map[string]func(*shmem.PE){
	"hello":                 hello,
	"parent":                parent,
	"misuse":                misuse,
	"exit-amid-work":        exitAmidWork,
	"woken-from-within":     wokenFromWithin,
	"stuck":                 stuck,
	"free-in-stuck-job":     freeInStuckJob,
	"queue":                 queue,
	"contend":               contend,
	"refused":               refused,
	"sparse":                sparse,
	"growing":               growing,
	"threads":               threads,
	"idle":                  idle,
	"all-to-all":            allToAll,
	"compute-amid-requests": computeAmidRequests,
	"call-amid-requests":    callAmidRequests,
	"stuck-in-request":      stuckInRequest,
	"ring":                  ring,
	"skip-exchange":         skipExchange,
}

func main() {
	if program, ok := programs[os.Args[1]]; ok {
		program()
		return
	}
	run(scenarios[os.Args[1]])
}

func run(scenario func(*shmem.PE)) {
	shmem.Main(func(pe *shmem.PE) error {
		scenario(pe)
		return nil
	})
}

// say prints on PE 0 alone.
func say(pe *shmem.PE, values ...any) {
	if pe.Rank() == 0 {
		fmt.Println(values...)
	}
}
