package dist_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/dist/internal/plaintext/packtest"
)

type item struct {
	Name      string
	UnitPrice float64
	Count     int
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "name,unitprice,count\nCafé,1234.5,2\ntea,-0.25,1000\n"
	for _, text := range []string{
		clean, "\ufeff" + clean, packtest.UTF16(strings.ReplaceAll(clean, ",", "\t"), false), strings.ReplaceAll(clean, "é", "\xe9"),
		strings.ReplaceAll(clean, "\n", ",\r"), "Sales, by item\n\"Q1\" only\nExported:,2026-01-02,\n,,\n\n" + clean + " \n,,\n\"\",\"\",\"\"\n",
		"sep=:\n" + strings.ReplaceAll(clean, ",", ":"),
		"Name;Unit Price;COUNT\r\nCafé;1.234,5;2\r\ntea;\u22120,25;1\u00a0000\r\n",
		" count , \"unit_price\" ,, name ,other\n2.0, \"1,234.50\" ,0, Café ,\n 1.000E+03,-2.5e-1,1,\"tea\",\xff",
		"name,unitprice,count\nCafé,1234.5,2\n\ufeffname,unitprice,count\ntea,-0.25,1000\n",
	} {
		wantRecords(t, dist.CSV[item], text, item{"Café", 1234.5, 2}, item{"tea", -0.25, 1000})
	}
}

func TestCSVErrors(t *testing.T) {
	const header = "name,unitprice,count\n"
	for text, want := range map[string]string{
		header + "\"a\nb\",1,x\n":          `in:3: column 3: field Count: "x" is not a number`,
		header + "a,1,\n":                  `in:2: column 3: field Count: "" is empty; if that is allowed`,
		header + "a,\"1,234\",1\n":         `in:2: column 2: field UnitPrice: "1,234" is ambiguous`,
		"name;unitprice;count\na;1.234;1":  `in:2: column 2: field UnitPrice: "1.234" is ambiguous`,
		header + "a,1,5,2\n":               `in:2: column 4: "2" lies beyond the header's last column`,
		header + "a,1\n":                   `in:2: column 3: the row ends before "count"`,
		header + "a,1,1\nb,\"2,2\nc,3,3\n": `in:3: column 2: the quote before "2,2" is never closed`,
		header + "\"a,1,1\n\"b\",2,2\n":    `in:2: column 1: the quote before "a,1,1" is not closed at the end of a cell`,
		header + "\xcf\xf0\xe8\xe2,1,1\n":  `in:2: column 1: field Name: "\xcf\xf0\xe8\xe2" is neither UTF-8 nor Western text`,
		"Title\nname;price;count\na;1;1\n": `in:2: field UnitPrice: there is no column "UnitPrice"; the header has "name", "price", "count"`,
		strings.Repeat("a,1,1\n", 500):     `in:1: field Name: there is no column "Name"; the header has "a", "1", "1"`,
		`"x";"y"` + "\n1;\"2":              `in:1: field Name: there is no column "Name"; the header has "x", "y"`,
		"name,unitprice,count,count\n":     `in:1: field Count: the header has several columns "Count"`,
		"a,1,1\n" + header + "z,1,1\n":     `in:1: column 1: "a,1,1" is ambiguous: it may be a title, or a record`,
		"\"" + header + "a,1,1\n":          `in:1: column 1: the quote before "name,unitprice,count" is never closed`,
	} {
		wantCause(t, dist.CSV[item], text, want)
	}
	wantCause(t, dist.CSV[struct{ A, B string }], "a,b\n1,2\na,b\n", "in:3: column 1: this row is ambiguous")
	wantCause(t, dist.CSV[struct{ Day time.Time }], "day\n13/04/2026\n03/04/2026\n", `in:3: column 1: field Day: "03/04/2026" is ambiguous`)
	wantCause(t, dist.CSV[struct{ N int32 }], "n\n3000000000\n", `in:2: column 1: field N: "3000000000" is out of range for int32`)
	wantCause(t, dist.CSV[struct{ IP netip.Addr }], "ip\n1.2\n", `in:2: column 1: field IP: "1.2" is not a netip.Addr: `)
}

type (
	texts   struct{ ID, Name, Price string }
	oneText struct{ Name string }
	oneReal struct{ Price float64 }
)

func TestCSVTitles(t *testing.T) {
	for _, text := range []string{
		"Customer list\n\nname\na\n", "Customer list\nname\na", "Name\nid;name;city\n1;a;b\n", "Name,,\n,,\nid,name,city\n1,a,b\n",
		"Name,Ann,\nid,name,city\n1,a,b\n", "name,tags\na,x|name|y\n", ",name\n0,a\n",
	} {
		wantRecords(t, dist.CSV[oneText], text, oneText{"a"})
	}
	for _, title := range []string{"Exported by:,Ann,\n", "Sales,2026,Q1\n,,\n"} {
		wantRecords(t, dist.CSV[texts], title+"id,name,price\n1,a,2\n", texts{"1", "a", "2"})
	}
	wantCause(t, dist.CSV[texts], "1,a,2,,,,\nid,name,price,a,b,c,d\n2,b,3,,,,\n", `in:1: column 1: "1,a,2,,,," is ambiguous`)
	wantCause(t, dist.CSV[oneText], "1,a\nid,name\n", `in:1: column 1: "1,a" is ambiguous`)
	wantCause(t, dist.CSV[oneText], "name\na\n\nid;name\n1;b\n", `in:4: column 1: "id;name" is ambiguous: it may be the header, but so may line 1`)
	wantRecords(t, dist.CSV[oneText], ",name\n0,name\n1,age\n2,name\n", oneText{"name"}, oneText{"age"}, oneText{"name"})
	wantCause(t, dist.CSV[oneText], "name,\nname,x\nage,int\n", `in:2: column 1: "name,x" is ambiguous`)
	wantCause(t, dist.CSV[oneReal], "5\nprice\n", `in:1: column 1: "5" is ambiguous`)
}

func TestCSVHeaderAgain(t *testing.T) {
	for _, again := range []string{"id,name,price", "\ufeff\"id\",\"name\",\"price\"", "ID,Name,Price", " I D,name,price,"} {
		text := "id,name,price\n1,a,2\n" + again + "\n"
		wantCause(t, dist.CSV[texts], text, "in:3: column 1: this row is ambiguous")
		wantRecords(t, dist.CSV[oneReal], text, oneReal{2})
	}
	wantCause(t, dist.CSV[texts], "id,name,price\nName,ID,Price\n", "in:2: column 1: this row has the header's names in another order")
	wantRecords(t, dist.CSV[texts], "id,name,price\nid,id,price\n", texts{"id", "id", "price"})
	wantCause(t, dist.CSV[oneText], "name\na\n\ufeffname\n", "in:3: column 1: this row is ambiguous")
	wantRecords(t, dist.CSV[oneReal], "price\n1\nPrice\n2\n", oneReal{1}, oneReal{2})
}

func TestCSVWidths(t *testing.T) {
	wantRecords(t, dist.CSV[oneReal], "price\n1,5\n1.234,5\n2,\n\"2,5\"\n", oneReal{1.5}, oneReal{1234.5}, oneReal{2}, oneReal{2.5})
	wantCause(t, dist.CSV[oneReal], "price\n1,234\n", `in:2: column 1: field Price: "1,234" is ambiguous`)
	wantCause(t, dist.CSV[oneText], "name\na,b\n", `in:2: column 2: "b" lies beyond`)
	wantRecords(t, dist.CSV[texts], "id,name,price,\n1,a,2,note\n1,a,2\n", texts{"1", "a", "2"}, texts{"1", "a", "2"})
	wantCause(t, dist.CSV[texts], "id,name,price,\n1,a,2,5,\n", `in:2: column 4: "5" lies beyond`)
}

func TestCSVLimitsARecordOfSeveralLines(t *testing.T) {
	path := writeText(t.TempDir()+"/in", "id,name,price\n1,\"open,2\n"+strings.Repeat(strings.Repeat("a", 1023)+"\n", 17<<10))
	for _, size := range []int{1, 3} {
		_, cause := recordsOf(t, layout{Size: size}, dist.CSV[texts], path)
		if want := path + `:2: column 2: the quote before "open,2" is not closed within 16 MiB`; !strings.HasPrefix(cause, want) {
			t.Errorf("%d PEs: got %s, want %s", size, cause, want)
		}
	}
}

type (
	Origin struct{ Host netip.Addr }
	flags  struct {
		On    bool
		Level int // hidden by the outer one
	}
	everything struct {
		*Origin
		flags
		Level   uint8
		Ratio   *float32 `csv:"%,missing=NA,missing=-"`
		Wave    complex128
		Took    time.Duration
		Price   float64   `csv:",decimal=comma"`
		Day     time.Time `csv:",layout=Jan 2, 06,optional"`
		At      *time.Time
		Stamp   time.Time `csv:",layout=unixmilli"`
		Raw     string    `csv:",keepspace"`
		Quoted  string
		Absent  int   `csv:",optional"`
		Skipped []int `csv:"-"`
	}
)

func TestCSVTypesAndTags(t *testing.T) {
	day := time.Date(2026, 4, 3, 0, 0, 0, 0, time.UTC)
	wantRecords(t, dist.CSV[everything], `host,on,level,%,wave,took,price,day,at,stamp,raw,quoted
10.0.0.1,Yes,255,0.5,1+2i,1m30s,"1,234","Apr 3, 26",2026-04-03 01:00,1775174400000, 5" ," ""q"" "
::1,FALSE,0,NA,0,0,1.234,,,0,,
`, everything{&Origin{netip.MustParseAddr("10.0.0.1")}, flags{On: true}, 255, new(float32(0.5)), 1 + 2i, 90 * time.Second, 1.234, day, new(day.Add(time.Hour)), day, ` 5" `, ` "q" `, 0, nil},
		everything{Origin: &Origin{netip.IPv6Loopback()}, Price: 1234, Stamp: time.Unix(0, 0).UTC()})
	type summer struct {
		At time.Time `csv:",zone=Europe/Rome"`
	}
	got, cause := recordsOf(t, layout{Size: 2}, dist.CSV[summer], writeText(t.TempDir()+"/in", "at\n2026-04-03 02:00\n2026-04-03T00:00:00Z\n"))
	if len(got) != 2 || !got[0].At.Equal(day) || !got[1].At.Equal(day) {
		t.Errorf("got %v and %q, want %v twice", got, cause, day)
	}
	type word struct{ Word string }
	wantRecords(t, dist.CSV[word], "word\nword\n\n\"\"\n", word{"word"}, word{""})
}

func TestCSVRefusesTypesThatNoFileFills(t *testing.T) {
	type (
		list  struct{ A []int }
		twins struct {
			A int
			B int `csv:"A"`
		}
		typo struct {
			A int `csv:",layout=2006"`
		}
	)
	wantCause(t, dist.CSV[int], "", "a record must be a struct")
	wantCause(t, dist.CSV[struct{}], "", "type struct {} has no exported field")
	wantCause(t, dist.CSV[list], "", "type dist_test.list: field A: a cell cannot fill a []int")
	wantCause(t, dist.CSV[twins], "", `type dist_test.twins: fields A and B are both for the column "A"`)
	wantCause(t, dist.CSV[typo], "", `type dist_test.typo: field A: the tag's option "layout=2006" is unknown, or not for the type int`)
}
