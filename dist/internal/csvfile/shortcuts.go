package csvfile

import (
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
)

// A shortcut stores a clean cell in one field, without reflection. It returns false for any other cell, which column.fill then reads.
type shortcut func(cell string) bool

// shortcut returns nil unless v has one of the commonest types.
func (f *field) shortcut(v reflect.Value, separator byte) shortcut {
	if !v.IsValid() || len(f.missing) > 0 {
		return nil
	}
	switch p := v.Addr().Interface().(type) {
	case *string:
		return func(cell string) bool {
			if !isTrimmed(cell) || !utf8.ValidString(cell) {
				return false
			}
			*p = f.keep(cell)
			return true
		}
	case *int:
		return intShortcut(p)
	case *int64:
		return intShortcut(p)
	case *int32:
		return intShortcut(p)
	case *float64:
		decimal := f.decimalWith(separator)
		return func(cell string) bool {
			if cell == "" || !decimal.IsPlain(cell) {
				return false
			}
			x, err := strconv.ParseFloat(cell, 64)
			*p = x
			return err == nil
		}
	case *time.Time:
		parse := f.timeParser()
		return func(cell string) bool {
			if !isTrimmed(cell) {
				return false
			}
			t, err := parse(cell)
			*p = t
			return err == nil
		}
	}
	return nil
}

func intShortcut[T int | int32 | int64](p *T) shortcut {
	return func(cell string) bool {
		if !isTrimmed(cell) { // spares strconv the making of an error
			return false
		}
		n, err := strconv.Atoi(cell)
		*p = T(n)
		return err == nil && int(T(n)) == n
	}
}

// isTrimmed holds only for cells that are not empty, and have no space at either end.
func isTrimmed(cell string) bool {
	return cell != "" && isGraphic(cell[0]) && isGraphic(cell[len(cell)-1])
}

func isGraphic(b byte) bool { return b > ' ' && b < utf8.RuneSelf }
