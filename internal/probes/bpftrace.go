package probes

import (
	"fmt"
	"strings"
)

// BpftraceLimit is how many probes bpftrace attaches unless it is told otherwise.
const BpftraceLimit = 512

var bpftraceVerbs = map[Type]string{String: `\"%s\"`, Hex: "0x%lx", Decimal: "%ld"}

// Bpftrace returns a script that prints a line, led by the thread's ID, at each probe that is not missing.
func Bpftrace(list []Probe, t Target) (string, error) {
	if err := t.validate(); err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString(scriptNotice)
	for _, p := range list {
		if p.IsMissing {
			continue
		}
		line, operands := t.alias(p), ""
		if !p.IsReturn {
			line += "(" + format(p, bpftraceVerbs) + ")"
		} else if len(p.Values) > 0 {
			line += " " + format(p, bpftraceVerbs)
		}
		for i, v := range p.Values {
			if v.Type == String {
				operands += fmt.Sprintf(", str(arg%d)", i)
			} else {
				operands += fmt.Sprintf(", arg%d", i)
			}
		}
		writeComment(&out, p, p.Values)
		fmt.Fprintf(&out, "usdt:\"%s\":%s:%s\n{\n  printf(\"%%d %s\\n\", tid%s);\n}\n", t.Library, t.Provider, p.Mark(), line, operands)
	}
	return out.String(), nil
}
