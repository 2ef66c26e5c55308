package dist_test

import (
	"fmt"
	"slices"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

// A join: each order goes to the PE that owns its customer, whose handler looks the name up.
func ExampleMap_Lookup() {
	type order struct {
		Customer int
		Items    []string
	}
	inJobOf(3, func(pe *shmem.PE) error {
		names, err := dist.NewMap[int, string](pe, nil)
		if err != nil {
			return err
		}
		defer names.Free()
		if pe.Rank() == 0 {
			names.Add(1, "Ada")
			names.Add(2, "Grace")
		}
		dist.Wait(pe)

		var lines []string
		orders, err := dist.NewMailbox(pe, func(_ int, batch []order) {
			for _, o := range batch {
				name, _ := names.Lookup(o.Customer)
				lines = append(lines, fmt.Sprint(name, " ", o.Items))
			}
		})
		if err != nil {
			return err
		}
		defer orders.Free()
		if pe.Rank() == 0 {
			for _, o := range []order{{2, []string{"tape"}}, {1, []string{"cards", "gears"}}} {
				orders.Send(dist.Owner(pe, o.Customer), o)
			}
		}
		dist.Wait(pe)

		all := dist.Collect(pe.World(), lines)
		if pe.Rank() == 0 {
			slices.Sort(all)
			fmt.Printf("%q\n", all)
		}
		return nil
	})
	// Output: ["Ada [cards gears]" "Grace [tape]"]
}
