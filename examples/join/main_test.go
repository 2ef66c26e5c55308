package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// writeInputs returns the program and its arguments.
func writeInputs(t *testing.T, customers, orders string) []string {
	dir := t.TempDir()
	must.Do(os.WriteFile(dir+"/customers.csv", []byte(customers), 0o644))
	must.Do(os.WriteFile(dir+"/orders.csv", []byte(orders), 0o644))
	return []string{testjob.Build(t, "."), dir + "/customers.csv", dir + "/orders.csv", dir + "/joined.csv"}
}

// sortRows leaves the header first.
func sortRows(text []byte) []string {
	lines := strings.Split(string(text), "\n")
	slices.Sort(lines[1:])
	return lines
}

func TestAgainstSerialJoin(t *testing.T) {
	const known, count = 1000, 30_000
	customers, orders, want := []byte("Country;Name;ID\n"), []byte("id,customer,amount\n"), []byte("order,name,country,amount\n")
	for id := range known {
		customers = fmt.Appendf(customers, "C%d;Doe, %x;%d\n", id%7, id, id)
	}
	r, unknown := rand.New(rand.NewPCG(1, 2)), 0
	for i := range count {
		id := r.IntN(known + 10)
		orders = fmt.Appendf(orders, "A%d,%d,%d.50\n", i, id, i%90)
		if id < known {
			want = fmt.Appendf(want, "A%d,\"Doe, %x\",C%d,%d.50\n", i, id, id%7, i%90)
		} else {
			want, unknown = fmt.Appendf(want, "A%d,,,%d.50\n", i, i%90), unknown+1
		}
	}
	args := writeInputs(t, string(customers), string(orders))
	for _, n := range []int{1, 3, 8} {
		if got := testjob.Run(t, n, args...).Output(t); got != fmt.Sprintf("%d orders, %d of them without a known customer\n", count, unknown) {
			t.Errorf("%d PEs: got %q", n, got)
		}
		if got := must.Get(os.ReadFile(args[3])); !slices.Equal(sortRows(got), sortRows(want)) {
			t.Errorf("%d PEs: got\n%.300s\nwant\n%.300s", n, got, want)
		}
	}
}

func TestBadInputLeavesNoOutput(t *testing.T) {
	const customers, orders = "id,name,country\n1,Ann,NZ\n", "id,customer,amount\n"
	testjob.Run(t, 3, testjob.Build(t, ".")).WantFailure(t, `shmem: PE \d: usage: join CUSTOMERS ORDERS OUTPUT`)
	for pattern, args := range map[string][]string{
		`customers.csv has 2 customers, but only 1 different IDs`:         writeInputs(t, customers+"1,Bob,UK\n", orders),
		`orders.csv:102: column 2: field Customer: "Ann" is not a number`: writeInputs(t, customers, orders+strings.Repeat("A,1,5\n", 100)+"B,Ann,5\n"),
	} {
		testjob.Run(t, 3, args...).WantFailure(t, `shmem: PE \d: .*/`+pattern)
		if _, err := os.Stat(args[3]); err == nil {
			t.Errorf("%s was written", args[3])
		}
	}
}
