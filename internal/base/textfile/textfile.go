// Package textfile reads the text that users write, however their editor or shell saved it.
package textfile

import (
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns the text of r as UTF-8, without a byte order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns the text of a file as Decode does, with \n for every line end.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(Decode(file))
	return lineEnds.Replace(string(text)), err
}
