package probes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// BpftraceLimit is how many probes bpftrace attaches unless it is told otherwise.
const BpftraceLimit = 512

var bpftraceVerbs = map[Type]string{String: `\"%s\"`, Hex: "0x%lx", Decimal: "%ld", Void: "?"}

// Bpftrace returns a script that prints a line, led by the thread's ID, at each probe that is not missing.
func Bpftrace(list []Probe, t Target) (string, error) { return script(list, t, writeAction) }

func writeAction(out *strings.Builder, p Probe, t Target) {
	writeComment(out, p, p.Values)
	values, operands := slices.Clone(p.Values), ""
	for i, v := range values {
		switch value := bpftraceArgument(p, i); {
		case value == "":
			values[i].Type = Void
		case v.Type == String:
			operands += ", str(" + value + ")"
		default:
			operands += ", " + value
		}
	}
	if strings.Contains(operands, "reg(") {
		out.WriteString("// The registers are those of this build of the library.\n")
	}
	line := t.alias(p)
	if !p.IsReturn {
		line += "(" + format(values, bpftraceVerbs) + ")"
	} else if len(values) > 0 {
		line += " " + format(values, bpftraceVerbs)
	}
	fmt.Fprintf(out, "usdt:\"%s\":%s:%s\n{\n  printf(\"%%d %s\\n\", tid%s);\n}\n", t.Library, t.Provider, p.Mark(), line, operands)
}

var amd64Register = regexp.MustCompile(`^(-?)([48])@%(?:[re]([abcd]x|[sd]i|bp)|(r\d+)d?)$`)

// bpftraceArgument returns an expression for a probe's argument, or nothing if there is none.
// Bpftrace 0.17 refuses arg6 and above, so those are read from the register that every site uses.
func bpftraceArgument(p Probe, i int) string {
	if i < 6 {
		return fmt.Sprintf("arg%d", i)
	}
	if len(p.sites) == 0 || slices.ContainsFunc(p.sites, func(s site) bool { return s[i] != p.sites[0][i] }) {
		return ""
	}
	parts := amd64Register.FindStringSubmatch(p.sites[0][i])
	if parts == nil {
		return ""
	}
	register := `reg("` + parts[3] + parts[4] + `")`
	switch parts[1] + parts[2] {
	case "-4":
		return "(int64)(int32)" + register
	case "4":
		return "(" + register + " & 0xffffffff)"
	}
	return register
}
