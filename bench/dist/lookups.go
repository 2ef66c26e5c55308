package main

import (
	"math/rand/v2"
	"strconv"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// An order refers to a customer. There are five for each, and one in ten refers to none.
type order[K any] struct {
	customer K
	amount   int
}

type tables[K comparable] struct {
	customers []K // the value of each is its index
	orders    []order[K]
}

func tablesOf[K comparable](items int, keyOf func(int) K) tables[K] {
	n := items/5 + 1
	return tables[K]{
		generate(n, func(_ *rand.Rand, i int) K { return keyOf(i) }),
		generate(items, func(r *rand.Rand, _ int) order[K] { return order[K]{keyOf(r.IntN(n + n/9)), r.IntN(100)} }),
	}
}

func (t tables[K]) spreadMap(pe *shmem.PE) *dist.Map[K, int] {
	m := must.Get(dist.NewMap[K, int](pe, nil))
	for i, key := range shareOf(pe, t.customers) {
		m.Add(key, len(t.customers)*pe.Rank()/pe.Size()+i)
	}
	dist.Wait(pe)
	return m
}

func (t tables[K]) plainMap() map[K]int {
	m := map[K]int{}
	for i, key := range t.customers {
		m[key] = i
	}
	return m
}

func (t tables[K]) plainJoin(m map[K]int) (total int) {
	for _, o := range t.orders {
		if v, found := m[o.customer]; found {
			total += v * o.amount
		}
	}
	return total
}

// byLookup sends each order to its customer's owner.
func byLookup[K comparable](pe *shmem.PE, m *dist.Map[K, int], orders []order[K]) (total int) {
	box := must.Get(dist.NewMailbox(pe, func(_ int, batch []order[K]) {
		for _, o := range batch {
			if v, found := m.Lookup(o.customer); found {
				total += v * o.amount
			}
		}
	}))
	for _, o := range orders {
		box.Send(dist.Owner(pe, o.customer), o)
	}
	box.Free()
	return total
}

// byAsk brings each customer's value to the order.
func byAsk[K comparable](pe *shmem.PE, m *dist.Map[K, int], orders []order[K]) (total int) {
	values := make([]int, len(orders))
	for i, o := range orders {
		m.Ask(o.customer, &values[i], nil)
	}
	dist.Wait(pe)
	for i, o := range orders {
		total += values[i] * o.amount
	}
	return total
}

type joiner[K comparable] func(*shmem.PE, *dist.Map[K, int], []order[K]) int

// buildingAndLookingUp times the building of the map too.
func buildingAndLookingUp[K comparable](keyOf func(int) K, join joiner[K]) func(*shmem.PE, int) (spread, plain func() int) {
	return func(pe *shmem.PE, items int) (spread, plain func() int) {
		t := tablesOf(items, keyOf)
		return func() int {
			m := t.spreadMap(pe)
			defer m.Free()
			return join(pe, m, shareOf(pe, t.orders))
		}, func() int { return t.plainJoin(t.plainMap()) }
	}
}

// lookingUp does not.
func lookingUp[K comparable](keyOf func(int) K, join joiner[K]) func(*shmem.PE, int) (spread, plain func() int) {
	return func(pe *shmem.PE, items int) (spread, plain func() int) {
		t := tablesOf(items, keyOf)
		m, whole := t.spreadMap(pe), map[K]int{}
		if pe.Rank() == 0 {
			whole = t.plainMap()
		}
		return func() int { return join(pe, m, shareOf(pe, t.orders)) }, func() int { return t.plainJoin(whole) }
	}
}

func numberKey(i int) int  { return 7 * i }
func nameKey(i int) string { return "C" + strconv.Itoa(7*i) }

var lookupRows = []row{
	{"Lookup/integers", "Go's map", 5e6, lookingUp(numberKey, byLookup[int])},
	{"Lookup/strings", "Go's map", 5e6, lookingUp(nameKey, byLookup[string])},
	{"Ask/integers", "Go's map", 5e6, lookingUp(numberKey, byAsk[int])},
	{"Ask/strings", "Go's map", 5e6, lookingUp(nameKey, byAsk[string])},
	{"build+Lookup/integers", "Go's map", 5e6, buildingAndLookingUp(numberKey, byLookup[int])},
	{"build+Lookup/strings", "Go's map", 5e6, buildingAndLookingUp(nameKey, byLookup[string])},
}
