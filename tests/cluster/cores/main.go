// Cores says whether a PE finds that the PEs of its job outnumber their CPUs, and whether they need more than a yield to share one.
package main

import (
	"fmt"
	"os"

	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/host/wait"
	"github.com/farside/farside/internal/tools/must"
)

func main() {
	pe := must.Get(boot.Join("Init", boot.Binding{Exit: os.Exit, Hooks: wait.Hooks{InGo: true}})).PE
	pe.Guard(func() error {
		fmt.Println("crowded:", pe.Job().Crowded())
		fmt.Println("hands over:", pe.Job().RunQueues() != nil)
		return pe.Init("Init")
	})
}
