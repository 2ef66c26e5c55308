package probes

import (
	"fmt"
	"regexp"
	"strings"
)

var typeNames = map[Type]string{String: "string", Hex: "hex", Decimal: "decimal"}

// Markdown returns a reference page. It needs only the prefix of the target, which may be empty.
func Markdown(list []Probe, t Target) (string, error) {
	if err := t.validatePrefix(); err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString("# Probes\n")
	for _, p := range list {
		if p.IsMissing {
			continue
		}
		fmt.Fprintf(&out, "\n## `%s`\n\n", t.alias(p))
		switch {
		case !p.IsReturn:
			out.WriteString(strings.TrimSpace("Fires on entry. "+escapeMarkdown(p.Text)) + "\n")
		case p.Result.Type == Void:
			out.WriteString(strings.TrimSpace("Fires on return. "+escapeMarkdown(p.Result.Text)) + "\n")
		default:
			out.WriteString("Fires on return.\n")
		}
		if p.Fault != "" {
			fmt.Fprintf(&out, "\nThe values are numbered, not named, because of a %s.\n", p.Fault)
		}
		if len(p.Values) > 0 {
			out.WriteString("\n| Value | Type | Meaning |\n|---|---|---|\n")
		}
		for _, v := range stapVariables(p.Values) {
			fmt.Fprintf(&out, "| `%s` | %s | %s |\n", v.Name, typeNames[v.Type], escapeMarkdown(v.Text))
		}
	}
	return out.String(), nil
}

// No text starts a line, so only inline markup needs escaping.
var (
	markup   = regexp.MustCompile("[\\\\`*_~$|\\[\\]]")
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func escapeMarkdown(text string) string {
	return entities.Replace(markup.ReplaceAllString(text, `\$0`))
}
