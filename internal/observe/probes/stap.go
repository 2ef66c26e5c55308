package probes

import (
	"fmt"
	"slices"
	"strings"
)

var stapVerbs = map[Type]string{String: `\"%s\"`, Hex: "0x%x", Decimal: "%d"}

// stapReserved has SystemTap's keywords, and the variables that every alias sets.
var stapReserved = strings.Fields(`break catch continue delete else for foreach function global if in limit long next
	private probe return string try while name probestr retstr`)

// Tapset returns a SystemTap tapset with an alias for each probe that is not missing.
func Tapset(list []Probe, t Target) (string, error) { return script(list, t, writeAlias) }

func writeAlias(out *strings.Builder, p Probe, t Target) {
	variables := stapVariables(p.Values)
	writeComment(out, p, variables)
	fmt.Fprintf(out, "probe %s = process(\"%s\").provider(\"%s\").mark(\"%s\")\n{\n", t.alias(p), t.Library, t.Provider, p.Mark())
	fmt.Fprintf(out, "  name = \"%s\";\n", p.Name)
	operands := ""
	for i, v := range variables {
		value := fmt.Sprintf("$arg%d", i+1)
		if v.Type == String {
			// Without a fallback, a null pointer would end the user's script.
			value = fmt.Sprintf(`user_string(%s, "")`, value)
		}
		fmt.Fprintf(out, "  %s = %s;\n", v.Name, value)
		operands += ", " + v.Name
	}
	summary, text := "probestr", `"`+p.Name+"("+format(p.Values, stapVerbs)+`)"`
	if p.IsReturn {
		summary, text = "retstr", `"`+format(p.Values, stapVerbs)+`"`
	}
	if operands != "" {
		text = "sprintf(" + text + operands + ")"
	}
	fmt.Fprintf(out, "  %s = %s;\n}\n", summary, text)
}

// stapVariables returns the values with underscores after each reserved name.
func stapVariables(values []Value) []Value {
	variables := slices.Clone(values)
	for i, v := range variables {
		if !slices.Contains(stapReserved, v.Name) {
			continue
		}
		for slices.ContainsFunc(variables, func(other Value) bool { return other.Name == v.Name }) {
			v.Name += "_"
		}
		variables[i] = v
	}
	return variables
}
