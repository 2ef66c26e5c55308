// Writer has each PE write 2 MiB to a file.
//
//	writer [-with-error] [-trouble name] FILE
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

var (
	withError = flag.Bool("with-error", false, "whether to defer CloseWithError instead of Close")
	trouble   = flag.String("trouble", "", "what goes wrong")
)

func main() {
	flag.Parse()
	shmem.Main(run)
}

func run(pe *shmem.PE) (err error) {
	f, err := dist.Create(pe.World(), flag.Arg(0))
	if err != nil {
		return err
	}
	if *withError {
		defer func() { err = f.CloseWithError(err) }()
		return write(pe, f)
	}
	defer f.Close()
	if err := write(pe, f); err != nil {
		return err
	}
	return f.Close()
}

func write(pe *shmem.PE, f *dist.File) error {
	if room := map[string]uint64{"full in Write": 1 << 20, "full in Close": 5 << 20}[*trouble]; room > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}); err != nil {
			return err
		}
	}
	fmt.Fprint(f, strings.Repeat(fmt.Sprintln(pe.Rank()), 1<<20))
	switch {
	case *trouble == "all fail", strings.HasPrefix(*trouble, "one fails") && pe.Rank() == 1:
		return errors.New("bad record")
	case *trouble == "one fails elsewhere":
		pe.Barrier()
	case *trouble == "wait":
		fmt.Printf("PE %d is process %d\n", pe.Rank(), os.Getpid())
		time.Sleep(time.Minute)
	}
	return nil
}
