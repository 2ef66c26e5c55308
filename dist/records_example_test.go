package dist_test

import (
	"fmt"
	"os"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func ExampleCSV() {
	folder := must.Get(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	must.Do(os.WriteFile(folder+"/sales.csv", []byte("Sales in spring\n\nDay;Item;Price\n03/04/2026;tea;2,5\n04/05/2026;5\" disk;1\n20/04/2026;cake;4\n"), 0o644))
	type sale struct {
		Price float64
		Day   time.Time `csv:",layout=2/1/2006"`
	}
	inJobOf(3, func(pe *shmem.PE) error {
		april := 0.0
		err := dist.CSV(pe.World(), []string{folder}, func(s sale) error {
			if s.Day.Month() == time.April {
				april += s.Price
			}
			return nil
		})
		april = shmem.ReduceValue(pe.World(), shmem.OpSum, april)
		if pe.Rank() == 0 {
			fmt.Println(april)
		}
		return err
	})
	// Output: 6.5
}
