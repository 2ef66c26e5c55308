package notation

import (
	"errors"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

var errCharset = errors.New("is neither UTF-8 nor Western text in Windows-1252; save the file as UTF-8")

// foreign matches what other encodings turn into when they are taken for Windows-1252: a byte that it lacks,
// the first byte of Japanese kana, a letter of damaged UTF-8, or a whole word outside ASCII.
var foreign = regexp.MustCompile(`[\x{fffd}ƒ]|Ã[\x{a0}-\x{bf}]|[^\x00-\x7f]{4}`)

// UTF8 returns s if it is UTF-8, and otherwise reads it as Windows-1252.
func UTF8(s string) (string, error) {
	if utf8.ValidString(s) {
		return s, nil
	}
	decoded, err := charmap.Windows1252.NewDecoder().String(s)
	if err != nil || foreign.MatchString(decoded) {
		return s, errCharset
	}
	return decoded, nil
}
