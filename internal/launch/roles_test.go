package launch_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// TestMain lets the test binary act as a launcher or as a PE.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "launcher":
		var cfg launch.Config
		must.Do(json.Unmarshal([]byte(os.Args[2]), &cfg))
		os.Exit(launch.Run(cfg))
	case len(os.Args) >= 3 && os.Args[1] == "pe":
		j, rank, err := job.Attach()
		must.Do(err)
		j.PEInfo(rank).SetState(job.Running)
		roles[os.Args[2]](pe{j, rank, os.Args[3:]})
		syscall.Exit(0)
	}
	testjob.SetFlags(testjob.Parallelism)
	os.Exit(m.Run())
}

type pe struct {
	*job.Job
	rank int
	args []string
}

func (p pe) number(i int) int {
	n, err := strconv.Atoi(p.args[i])
	must.Do(err)
	return n
}

func poll(done func() bool) {
	for !done() {
		time.Sleep(time.Millisecond)
	}
}

// meet returns once every PE has called it.
func (p pe) meet() {
	arrivals := &p.PEInfo(0).Polls
	arrivals.Add(1)
	poll(func() bool { return int(arrivals.Load()) == p.Size() })
}

func (p pe) awaitExit(rank int) { poll(func() bool { return p.Exited(rank) }) }

func hang() { time.Sleep(time.Hour) }

func catchInterrupts() chan os.Signal {
	caught := make(chan os.Signal, 8)
	signal.Notify(caught, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	return caught
}

// seededLines returns what a PE of the role "lines" writes, without newlines.
func seededLines(seed, rank int) []string {
	random := rand.New(rand.NewPCG(uint64(seed), uint64(rank)))
	lines := make([]string, 30)
	for i := range lines {
		lines[i] = strings.Repeat(string(rune('a'+rank)), 1+random.IntN(1<<random.IntN(20)))
	}
	return lines
}

func seededBytes() []byte {
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[:1<<20]) // the rest has no newline
	return data
}

var roles = map[string]func(pe){
	// Writes its lines in pieces of any size, and leaves the last one unfinished.
	"lines": func(p pe) {
		if len(p.args) == 1 {
			p.meet()
		}
		text := strings.Join(seededLines(p.number(0), p.rank), "\n")
		for text != "" {
			n := min(len(text), 1+rand.IntN(1<<rand.IntN(18)))
			_, _ = io.WriteString([]*os.File{os.Stdout, os.Stderr}[p.rank%2], text[:n])
			text = text[n:]
		}
	},
	// PE 0 finishes a long line only after the others have written much and gone.
	"long-line": func(p pe) {
		if p.rank != 0 {
			p.meet()
			fmt.Print(strings.Repeat("short\n", 200_000))
			return
		}
		fmt.Print(strings.Repeat("x", 1<<20))
		p.meet()
		p.awaitExit(1)
		fmt.Println("y")
	},
	"binary": func(p pe) {
		if p.rank == 0 {
			_, _ = io.Copy(os.Stdout, bytes.NewReader(seededBytes()))
		}
	},
	// PE 1 ends the job with the given status, and PE 0 is then killed.
	"killed-after-end": func(p pe) {
		if p.rank == 1 {
			p.End(job.Ending{Rank: 1, Status: p.number(0)})
			return
		}
		p.AwaitEnding()
		must.Do(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	},
	// PE 1 ends the job; PE 0 leaves by itself; the others have to be killed.
	"end": func(p pe) {
		p.meet()
		switch p.rank {
		case 0:
			p.AwaitEnding()
			fmt.Fprint(os.Stderr, "flushed")
			os.Exit(9)
		case 1:
			p.End(job.Ending{Rank: 1, Status: p.number(0), Message: p.args[1]})
			os.Exit(8)
		}
		hang()
	},
	"killed-in-barrier": func(p pe) {
		p.PEInfo(p.rank).SetCall("Barrier")
		p.meet()
		if p.rank == 2 {
			must.Do(syscall.Kill(os.Getpid(), syscall.SIGKILL))
		}
		p.AwaitEnding()
	},
	"fail-after-finalize": func(p pe) {
		p.PEInfo(p.rank).SetState(job.Finalized)
		if p.rank != 0 {
			os.Exit(4)
		}
		p.awaitExit(1)
		p.awaitExit(2)
		_, hasEnded := p.Ending()
		fmt.Println("ended:", hasEnded)
	},
	// Reports the interrupts that it gets. PE 1 dies of them if there is an argument.
	"count": func(p pe) {
		if p.rank == 1 && len(p.args) > 0 {
			p.meet()
			hang()
		}
		caught := catchInterrupts()
		p.meet()
		if p.rank == 0 {
			fmt.Println("ready")
		}
		first := <-caught
		time.Sleep(cleanup(p))
		_, hasEnded := p.Ending()
		fmt.Printf("%v, %d more, disturbed: %v\n", first, len(caught), hasEnded || p.AnyExited())
	},
	// The same for PEs that share no memory.
	"count-alone": func(pe) {
		caught := catchInterrupts()
		fmt.Println("ready")
		first := <-caught
		time.Sleep(200 * time.Millisecond)
		fmt.Printf("%v, %d more\n", first, len(caught))
	},
	"stubborn": func(p pe) {
		caught := catchInterrupts()
		p.meet()
		if p.rank == 0 {
			fmt.Println("ready")
		}
		for range caught {
			fmt.Println("caught")
		}
	},
}

// cleanup is how long a handler takes: if a sibling dies, longer than the grace of an ended job.
func cleanup(p pe) time.Duration {
	if len(p.args) > 0 {
		return 1500 * time.Millisecond
	}
	return 200 * time.Millisecond
}
