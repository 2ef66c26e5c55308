package gen

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/farside/farside/upc"
)

//go:embed upc.tmpl
var upcTemplates string

// UPCNames are the functions of upc_atomic.h, which the library exports beside OpenSHMEM's.
var UPCNames = []string{
	"upc_all_atomicdomain_alloc", "upc_all_atomicdomain_free", "upc_atomic_relaxed", "upc_atomic_strict", "upc_atomic_isfast",
	"upc_pts_make", "upc_threadof", "upc_phaseof", "upc_addrfield",
}

// upcHeader returns one of the UPC headers, or the library's copy of package upc's table.
func upcHeader(name string) string {
	templates := template.Must(template.New("").Funcs(template.FuncMap{
		"macro":  func(op upc.Op) string { return "UPC_" + strings.ToUpper(op.String()) },
		"signed": func(flags upc.Flags) bool { return flags&upc.Signed != 0 },
		"float":  func(flags upc.Flags) bool { return flags&upc.FloatingPoint != 0 },
	}).Parse(upcTemplates))
	data := map[string]any{
		"Types": upc.Types(), "ReduceOps": upc.ReduceOps.All(), "OtherOps": (upc.AtomicOps &^ upc.ReduceOps).All(),
		"AllOps": (upc.AtomicOps | upc.ReduceOps).All(),
		"Hints":  map[string]upc.Hint{"DEFAULT": upc.HintDefault, "LATENCY": upc.HintLatency, "THROUGHPUT": upc.HintThroughput},
	}
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return publicNotice + out.String()
}
