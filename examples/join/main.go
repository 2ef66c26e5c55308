// Join adds the name and country of its customer to each order, and writes the result as CSV. As in SQL, the rows come in no set order.
//
//	farside run -n 4 ./examples/join CUSTOMERS ORDERS OUTPUT
//
// The customers have the columns id, name and country, and the orders have id, customer and amount. Each input is a CSV file, a folder or a glob.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/farside/farside/examples/join/sales"
	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		if len(os.Args) != 4 {
			return errors.New("usage: join CUSTOMERS ORDERS OUTPUT")
		}
		orders, unknown, err := sales.Join(pe, os.Args[1], os.Args[2], os.Args[3])
		if err == nil && pe.Rank() == 0 {
			fmt.Printf("%d orders, %d of them without a known customer\n", orders, unknown)
		}
		return err
	})
}
