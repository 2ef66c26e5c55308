package dist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/farside/farside/internal/core/distcore"
)

// A BinaryError names the files that [Lines], [CSV] or [JSONLines] has left out as binary data. The first 4 KiB tell, after any decompression and decoding:
// they hold a zero byte, or are not UTF-8 and are strewn with control characters. UTF-16 without a byte order mark counts as binary.
//
// Lines returns it on every member, and only if nothing else went wrong: f has then had every line of the other files,
// and none of these. A program that expects binary files among its text can find it with [errors.AsType], and go on.
type BinaryError struct {
	Paths []string // sorted
}

func (e *BinaryError) Error() string {
	const shown = 3
	if len(e.Paths) == 1 {
		return e.Paths[0] + " is not text: it holds binary data, or UTF-16 without a byte order mark"
	}
	names := strings.Join(e.Paths[:min(shown, len(e.Paths))], ", ")
	if len(e.Paths) > shown {
		names += fmt.Sprintf(" and %d more", len(e.Paths)-shown)
	}
	return fmt.Sprintf("%d files hold binary data, not text: %s", len(e.Paths), names)
}

// reportBinary returns a BinaryError with the paths of all members, if there are any.
func reportBinary(c distcore.Call, mine []string) error {
	if c.Sum(len(mine)) == 0 {
		return nil
	}
	var paths []string
	for _, theirs := range distcore.Collect(c, []byte(strings.Join(mine, "\x00"))) {
		if len(theirs) > 0 {
			paths = append(paths, strings.Split(string(theirs), "\x00")...)
		}
	}
	slices.Sort(paths)
	return c.Faultf("%w", &BinaryError{paths})
}
