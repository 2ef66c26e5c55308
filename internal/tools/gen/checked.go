package gen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// checked lists the functions in the table's bodies that have a counterpart in capi/src/check, which also records the call.
var checked = strings.Fields(`put get put_later get_later put_bits get_bits get_long_double put_strided get_strided put_signal
	fetch fetch_later update fence quiet quiet_on context_destroy read_one wait_one test_one match_all match_any match_some
	set_lock test_lock clear_lock barrier broadcast collect fixed_collect all_to_all all_to_all_strided reduce
	split_strided split_2d team_destroy allocate allocate_aligned reallocate release`)

var checkedCall = regexp.MustCompile(`\b(` + strings.Join(checked, "|") + `)\(`)

// checkedBody returns what a checked job runs in place of the function, or nothing if that is the function itself.
func (f Function) checkedBody() string {
	if !checkedCall.MatchString(f.body) {
		return ""
	}
	return checkedCall.ReplaceAllString(f.ownBody(), "checked_$0")
}

// smallCall matches a call in a body that capi/src/check/small_calls.h may gather. Its arguments may have parentheses of their own.
var smallCall = regexp.MustCompile(`\b((?:put|get)(?:_later|_bits)?|fetch|update|quiet)\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)`)

func (f Function) gatheredName() string { return "gathered_" + f.Name }

// gatheredDefinition returns a twin that adds a small call to its patches and does it, or else leads on to the observed twin.
func (f Function) gatheredDefinition() string {
	call := smallCall.FindStringSubmatch(f.ownBody())
	gather := fmt.Sprintf("GATHER_OR_DIVERT(%s, %s, (%s), gathers_%s, %s)", f.Twin(), f.observedName(), f.Arguments(), call[1], call[2])
	statement := f.statement()
	if slices.Contains([]string{"put", "get", "put_later", "get_later", "fetch"}, call[1]) {
		statement = smallCall.ReplaceAllString(statement, "short_$0")
	}
	return fmt.Sprintf("\n%s {\n    %s;\n    %s;\n    %s;\n}\n", f.Prototype(f.gatheredName()), f.description(), gather, statement)
}

func checkedHeader() string {
	var out strings.Builder
	for _, name := range checked {
		out.WriteString("extern __typeof__(" + name + ") checked_" + name + ";\n")
	}
	return cNotice + out.String()
}
