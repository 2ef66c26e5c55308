package dist_test

import (
	"fmt"
	"log"
	"os"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// inJobOf stands for shmem.Main in a program started by "farside run -n size".
func inJobOf(size int, f func(*shmem.PE) error) {
	if err := inprocess.Run(size, inprocess.Options{}, func(pe *core.PE) error { return f(mem.Cast[shmem.PE](pe)) }); err != nil {
		log.Fatal(err)
	}
}

type particles struct {
	time   float64
	places []int
	names  []string
}

func (p *particles) Stored() []any { return []any{dist.Same(&p.time), &p.places, &p.names} }

// Three PEs save, and two resume.
func ExamplePart() {
	folder := must.Get(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	inJobOf(3, func(pe *shmem.PE) error {
		p := particles{time: 2.5}
		for i, end := dist.Block(pe.World(), 5); i < end; i++ {
			p.places, p.names = append(p.places, 10*i), append(p.names, fmt.Sprint("p", i))
		}
		return dist.Save(pe.World(), folder+"/state", &p)
	})
	inJobOf(2, func(pe *shmem.PE) error {
		var p particles
		err := dist.Load(pe.World(), folder+"/state", &p)
		if pe.Rank() == 1 {
			fmt.Println(p)
		}
		return err
	})
	// Output: {2.5 [30 40] [p3 p4]}
}

func ExampleCreate() {
	folder := must.Get(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	inJobOf(3, func(pe *shmem.PE) error {
		f, err := dist.Create(pe.World(), folder+"/out.txt")
		if err != nil {
			return err
		}
		defer f.Discard()
		fmt.Fprintln(f, "from PE", pe.Rank())
		return f.Close()
	})
	fmt.Printf("%s", must.Get(os.ReadFile(folder+"/out.txt")))
	// Output:
	// from PE 0
	// from PE 1
	// from PE 2
}
