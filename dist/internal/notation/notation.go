// Package notation reads values as people and spreadsheets write them. Where a text could mean two things, it returns an error.
// Its errors go on from the value, as in `"abc" is not a number`.
package notation

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Quote returns a value for a message of one line. It cuts a long one short.
func Quote(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return fmt.Sprintf("%q", s)
}

// Bool reads true, yes and 1, their opposites and their initials, in any letter case.
func Bool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, errors.New("is not true or false")
}
