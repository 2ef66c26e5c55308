package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/examples/join/sales"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

var recordRows = []row{
	{"records/csv plain", "encoding/csv", 1e6, reading("id,item,count,price,day\n", "%d,item %x,%d,%.2f,%s\n", dist.CSV[sale], plainCSV)},
	{"records/csv quoted", "encoding/csv", 1e6, reading("id,item,count,price,day\n", "%d,\"item, %x\",%d,%.2f,\"%s\"\n", dist.CSV[sale], plainCSV)},
	{"records/json", "json, streamed", 4e5, reading("", `{"id":%d,"item":"item %x","count":%d,"price":%.2f,"day":"%s"}`+"\n", dist.JSONLines[sale], plainJSON)},
	{"records/join", "csv, map", 1e6, joining},
}

type sale struct {
	ID    int       `json:"id"`
	Item  string    `json:"item"`
	Count int       `json:"count"`
	Price float64   `json:"price"`
	Day   time.Time `json:"day"`
}

func (s *sale) digest() int { return s.ID + len(s.Item) + s.Count + int(s.Price) + int(s.Day.Unix()) }

// writeInput has PE 0 write a file, which lasts until the row has been measured.
func writeInput(pe *shmem.PE, name, header string, lines int, write func(w io.Writer, r *rand.Rand, i int)) string {
	path := scratchPath(pe, name)
	if pe.Rank() == 0 {
		file, r := must.Get(os.Create(path)), rand.New(rand.NewPCG(1, 2))
		w := bufio.NewWriter(file)
		must.Get(w.WriteString(header))
		for i := range lines {
			write(w, r, i)
		}
		must.Do(errors.Join(w.Flush(), file.Sync(), file.Close()))
	}
	return path
}

func reading(header, format string, read func(*shmem.Team, []string, func(sale) error) error, plain func(path string) int) func(*shmem.PE, int) (_, _ func() int) {
	return func(pe *shmem.PE, items int) (_, _ func() int) {
		path := writeInput(pe, "sales", header, items, func(w io.Writer, r *rand.Rand, i int) {
			fmt.Fprintf(w, format, i, r.Uint32(), r.IntN(100), 1000*r.Float64(), time.Unix(r.Int64N(2e9), 0).UTC().Format(time.RFC3339))
		})
		return func() (sum int) {
			must.Do(read(pe.World(), []string{path}, func(s sale) error {
				sum += s.digest()
				return nil
			}))
			return sum
		}, func() int { return plain(path) }
	}
}

// eachRow skips the header. Its callers know the order of the columns, and convert them by hand.
func eachRow(path string, f func(cells []string)) {
	file := must.Get(os.Open(path))
	defer file.Close()
	r := csv.NewReader(bufio.NewReaderSize(file, 64<<10))
	r.ReuseRecord = true
	must.Get(r.Read())
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		must.Do(err)
		f(cells)
	}
}

func plainCSV(path string) (sum int) {
	eachRow(path, func(cells []string) {
		s := sale{must.Get(strconv.Atoi(cells[0])), cells[1], must.Get(strconv.Atoi(cells[2])), must.Get(strconv.ParseFloat(cells[3], 64)), must.Get(time.Parse(time.RFC3339, cells[4]))}
		sum += s.digest()
	})
	return sum
}

func plainJSON(path string) (sum int) {
	file := must.Get(os.Open(path))
	defer file.Close()
	tokens := jsontext.NewDecoder(bufio.NewReaderSize(file, 64<<10))
	var s sale
	for {
		s = sale{}
		err := json.UnmarshalDecode(tokens, &s)
		if errors.Is(err, io.EOF) {
			return sum
		}
		must.Do(err)
		sum += s.digest()
	}
}

// joining has a customer for every four orders. Both sides return the size of the result, once that is on the disk.
func joining(pe *shmem.PE, items int) (spread, plain func() int) {
	customers := writeInput(pe, "customers", "id,name,country\n", items/4, func(w io.Writer, r *rand.Rand, i int) {
		fmt.Fprintf(w, "%d,Customer %x,C%d\n", i, r.Uint32(), r.IntN(200))
	})
	orders := writeInput(pe, "orders", "id,customer,amount\n", items, func(w io.Writer, r *rand.Rand, i int) {
		fmt.Fprintf(w, "%d,%d,%.2f\n", i, r.IntN(items/4+10), 1000*r.Float64())
	})
	output := scratchPath(pe, "joined")
	size := func() int {
		if pe.Rank() != 0 {
			return 0
		}
		defer os.Remove(output)
		return int(must.Get(os.Stat(output)).Size())
	}
	return func() int {
			_, _, err := sales.Join(pe, customers, orders, output)
			must.Do(err)
			return size()
		}, func() int {
			plainJoin(customers, orders, output)
			return size()
		}
}

func plainJoin(customersPath, ordersPath, outputPath string) {
	type customer struct{ name, country string }
	customers := map[int]customer{}
	eachRow(customersPath, func(cells []string) { customers[must.Get(strconv.Atoi(cells[0]))] = customer{cells[1], cells[2]} })
	file := must.Get(os.Create(outputPath))
	out := csv.NewWriter(bufio.NewWriterSize(file, 256<<10))
	must.Do(out.Write([]string{"order", "name", "country", "amount"}))
	eachRow(ordersPath, func(cells []string) {
		c := customers[must.Get(strconv.Atoi(cells[1]))]
		must.Do(out.Write([]string{cells[0], c.name, c.country, cells[2]}))
	})
	out.Flush()
	must.Do(errors.Join(out.Error(), file.Sync(), file.Close()))
}
