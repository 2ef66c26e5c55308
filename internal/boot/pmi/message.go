package pmi

import (
	"errors"
	"fmt"
	"strings"
)

// A message is a line of PMI-1, such as "cmd=get_result rc=0 value=abc".
type message map[string]string

// parseMessage skips words without "=", which launchers leave in their
// explanations, and keeps the first value of a key.
func parseMessage(line string) (message, error) {
	m := message{}
	for word := range strings.FieldsSeq(line) {
		key, value, ok := strings.Cut(word, "=")
		if _, seen := m[key]; ok && !seen {
			m[key] = value
		}
	}
	if m["cmd"] == "" {
		return nil, fmt.Errorf("the reply %.80q is not PMI-1", strings.TrimSpace(line))
	}
	return m, nil
}

var errRefused = errors.New("refused")

// parseReply checks that line is the reply called want, and reports success.
// Hydra leaves rc out of replies that cannot fail.
func parseReply(line, want string) (message, error) {
	m, err := parseMessage(line)
	if err != nil {
		return nil, err
	}
	if m["cmd"] != want {
		return nil, fmt.Errorf("want the reply %s, got %.80q", want, strings.TrimSpace(line))
	}
	if rc, ok := m["rc"]; ok && rc != "0" {
		return nil, fmt.Errorf("%w with %.120q", errRefused, strings.TrimSpace(line))
	}
	return m, nil
}
