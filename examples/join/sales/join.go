// Package sales joins orders to their customers.
package sales

import (
	"encoding/csv"
	"fmt"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

type customer struct {
	ID            int
	Name, Country string
}

type order struct {
	ID       string
	Customer int
	Amount   string // is only copied, so it need not be a number
}

// Join writes each order with its customer's name and country, which are empty if the customer is unknown. It is collective, and counts for all PEs.
func Join(pe *shmem.PE, customersPath, ordersPath, outputPath string) (orders, unknown int, err error) {
	customers, err := dist.NewMap[int, customer](pe, nil)
	if err != nil {
		return 0, 0, err
	}
	defer customers.Free()
	if err := load(pe, customers, customersPath); err != nil {
		return 0, 0, err
	}
	file, err := dist.Create(pe.World(), outputPath)
	if err != nil {
		return 0, 0, err
	}
	defer file.Discard()
	out := csv.NewWriter(file) // file.Close reports any write that fails
	if pe.Rank() == 0 {
		_ = out.Write([]string{"order", "name", "country", "amount"})
	}

	// Each order travels to the PE that owns its customer, which writes the row.
	var buyers []customer
	box, err := dist.NewMailbox(pe, func(_ int, batch []order) {
		buyers = buyers[:0]
		for _, o := range batch { // in a loop of their own, lookups wait for memory at the same time
			buyer, found := customers.Lookup(o.Customer)
			buyers = append(buyers, buyer)
			if !found {
				unknown++
			}
		}
		for i, o := range batch {
			_ = out.Write([]string{o.ID, buyers[i].Name, buyers[i].Country, o.Amount})
		}
	})
	if err != nil {
		return 0, 0, err
	}
	defer box.Free()
	err = dist.CSV(pe.World(), []string{ordersPath}, func(o order) error {
		box.Send(dist.Owner(pe, o.Customer), o)
		orders++
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	dist.Wait(pe)
	out.Flush()
	return sum(pe, orders), sum(pe, unknown), file.Close()
}

// load puts each customer on the PE that owns its ID.
func load(pe *shmem.PE, customers *dist.Map[int, customer], path string) error {
	rows := 0
	err := dist.CSV(pe.World(), []string{path}, func(c customer) error {
		customers.Add(c.ID, c)
		rows++
		return nil
	})
	if rows, ids := sum(pe, rows), customers.Len(); err == nil && ids < rows {
		return fmt.Errorf("%s has %d customers, but only %d different IDs", path, rows, ids)
	}
	return err
}

func sum(pe *shmem.PE, n int) int { return shmem.ReduceValue(pe.World(), shmem.OpSum, n) }
