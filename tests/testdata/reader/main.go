// Reader reads the lines of its arguments slowly, until there is a file named go in the current folder.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/examples/progress"
	"github.com/farside/farside/shmem"
)

var (
	pause   = flag.Duration("pause", 2*time.Millisecond, "the time that a line takes")
	chatter = flag.Bool("chatter", false, "print meanwhile, in pieces")
	prompt  = flag.Bool("prompt", false, "leave a line unfinished while reading")
	fails   = flag.Bool("fail", false, "return an error at the end")
	meters  = flag.Bool("meter", false, "draw a meter too")
)

func main() {
	flag.Parse()
	shmem.Main(func(pe *shmem.PE) error {
		if *prompt && pe.Rank() == 0 {
			fmt.Print("wait... ")
		}
		count, isSlow, meter := 0, true, progress.New(pe)
		err := dist.Lines(pe.World(), flag.Args(), func(string) error {
			count++
			if !isSlow {
				return nil
			}
			if *meters {
				meter.Show("line %d", count)
			}
			linger(pe.Rank(), count)
			_, err := os.Stat("go")
			isSlow = errors.Is(err, os.ErrNotExist)
			return nil
		})
		meter.Close()
		total := shmem.ReduceValue(pe.World(), shmem.OpSum, count)
		if pe.Rank() == 0 && *fails {
			return errors.New("the input is bad")
		} else if pe.Rank() == 0 {
			fmt.Println(total, "lines")
		}
		return err
	})
}

func linger(rank, count int) {
	if *chatter && count%100 == 0 {
		out := []*os.File{os.Stdout, os.Stderr}[count/100%2]
		fmt.Fprintf(out, "PE %d ", rank)
		time.Sleep(70 * time.Millisecond) // so that the launcher shows PE 0's piece
		fmt.Fprintf(out, "says %d\n", count/100)
	}
	time.Sleep(*pause)
}
