// Wordcount prints the ten commonest words in some files, folders or globs.
//
//	farside run -n 4 ./examples/wordcount PATH...
//
// A word is any run of bytes between ASCII white space. Binary files are left out, with a note that says how many.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

var isSpace = [256]bool{' ': true, '\t': true, '\v': true, '\f': true, '\r': true}

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		if len(os.Args) < 2 {
			return errors.New("usage: wordcount PATH [PATH...]")
		}
		counts, err := dist.NewMap[string](pe, func(a, b int) int { return a + b })
		if err != nil {
			return err
		}
		defer counts.Free()
		err = dist.Lines(pe.World(), os.Args[1:], func(line string) error {
			for end := 0; end < len(line); end++ {
				start := end
				for end < len(line) && !isSpace[line[end]] {
					end++
				}
				if end > start {
					counts.Add(line[start:end], 1)
				}
			}
			return nil
		})
		if binary, isBinary := errors.AsType[*dist.BinaryError](err); err != nil && !isBinary {
			return err
		} else if isBinary && pe.Rank() == 0 {
			fmt.Fprintln(os.Stderr, "wordcount: not counted:", binary)
		}
		return report(pe, counts)
	})
}
