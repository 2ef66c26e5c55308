package notation

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// A Decimal says what is known of the mark before a number's fraction. The other mark may group thousands.
type Decimal uint8

const (
	LikelyPoint Decimal = iota // 1.234 has a fraction, and 1,234 is ambiguous
	Unknown                    // both are ambiguous
	Point
	Comma
)

var (
	// ErrAmbiguousNumber is the error for 1,234.
	ErrAmbiguousNumber = errors.New("is ambiguous: its mark may begin a fraction or group thousands")
	// ErrRounded is the error for 1.23457E+11 as an integer.
	ErrRounded = errors.New("does not give all its digits, so it may have been rounded")
	errNumber  = errors.New("is not a number")
	errWhole   = errors.New("is not a whole number")
)

// SetFloat stores a number in a float of any size.
func (d Decimal) SetFloat(v reflect.Value, s string) error {
	bits := 64
	if v.Kind() == reflect.Float32 {
		bits = 32
	}
	if !d.IsPlain(s) {
		var err error
		if s, err = d.plain(s); err != nil {
			return err
		}
	}
	x, err := strconv.ParseFloat(s, bits)
	v.SetFloat(x)
	return explain(v, err)
}

// SetInteger stores a number in an integer of any size and sign. It may be written as 12.0 or 1.2E+01.
func (d Decimal) SetInteger(v reflect.Value, s string) error {
	if setDigits(v, s) == nil {
		return nil
	}
	if d == LikelyPoint {
		d = Unknown // to take 1.000 for 1 would be a guess
	}
	s, err := d.plain(s)
	if err == nil {
		s, err = digitsOf(s)
	}
	if err != nil {
		return err
	}
	return explain(v, setDigits(v, s))
}

// SetComplex stores a number as Go writes it in a complex of any size.
func SetComplex(v reflect.Value, s string) error {
	x, err := strconv.ParseComplex(s, v.Type().Bits())
	v.SetComplex(x)
	return explain(v, err)
}

func setDigits(v reflect.Value, s string) error {
	if v.CanInt() {
		x, err := strconv.Atoi(s)
		if err == nil && v.OverflowInt(int64(x)) {
			return strconv.ErrRange
		}
		v.SetInt(int64(x))
		return err
	}
	digits, isNegative := strings.CutPrefix(s, "-")
	x, err := strconv.ParseUint(digits, 10, 64)
	if err == nil && (isNegative && x > 0 || v.OverflowUint(x)) {
		return strconv.ErrRange
	}
	v.SetUint(x)
	return err
}

func explain(v reflect.Value, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("is out of range for %s", v.Kind())
	}
	return errNumber
}

// IsPlain reports whether strconv reads s as SetFloat does. It holds for most numbers with a decimal point.
func (d Decimal) IsPlain(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < '-' || c > '9' {
			return false
		}
	}
	return d == LikelyPoint || d == Point
}

func countDigits(s string) (n int) {
	for n < len(s) && s[n] >= '0' && s[n] <= '9' {
		n++
	}
	return n
}

func cutSign(s string) (sign, rest string) {
	for _, minus := range []string{"-", "\u2212"} {
		if rest, ok := strings.CutPrefix(s, minus); ok {
			return "-", rest
		}
	}
	return "", strings.TrimPrefix(s, "+")
}

// plain rewrites a number as strconv wants it: with a decimal point, and no groups. What is no number is left for strconv to refuse.
func (d Decimal) plain(s string) (string, error) {
	sign, s := cutSign(s)
	if strings.ContainsAny(s, "_xX") || strings.HasPrefix(s, "+") || strings.HasPrefix(s, "-") { // strconv would take Go's forms, and a second sign
		return "", errNumber
	}
	whole, group, rest := d.cutGroups(s)
	if group == "," || group == "." {
		if isLone := len(s) == len(whole)+1 && len(whole) <= 6; isLone && d == LikelyPoint && group == "." {
			return sign + s, nil
		} else if isLone && d < Point {
			return "", ErrAmbiguousNumber
		}
	}
	if rest != "" && (rest[0] == '.' || rest[0] == ',') {
		if rest[:1] == group || d == Point && rest[0] == ',' || d == Comma && rest[0] == '.' {
			return "", errNumber
		}
		return sign + whole + "." + rest[1:], nil
	}
	return sign + whole + rest, nil
}

// groupMarks stand between thousands. The last two are no-break spaces.
var groupMarks = []string{",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"}

// cutGroups returns the digits before a number's fraction, the mark that groups them if there is one, and what follows.
func (d Decimal) cutGroups(s string) (whole, group, rest string) {
	n := countDigits(s)
	if n == 0 || n > 3 || s[0] == '0' {
		return s[:n], "", s[n:]
	}
	for _, mark := range groupMarks {
		if d == Point && mark == "." || d == Comma && mark == "," {
			continue
		}
		end := n
		for strings.HasPrefix(s[end:], mark) && countDigits(s[end+len(mark):]) == 3 {
			end += len(mark) + 3
		}
		if end > n && !strings.ContainsAny(s[end:], "eE") { // 1.234E+05 has a fraction
			return strings.ReplaceAll(s[:end], mark, ""), mark, s[end:]
		}
	}
	return s[:n], "", s[n:]
}

// digitsOf returns a plain number without its point and exponent, if it is whole. It refuses 1.23457E+11, which a spreadsheet makes of a long ID.
func digitsOf(s string) (string, error) {
	sign, s := cutSign(s)
	mantissa, exponent, hasExponent := strings.Cut(strings.ToLower(s), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, shift := whole+fraction, int64(0)
	var err error
	if hasExponent {
		shift, err = strconv.ParseInt(exponent, 10, 32)
	}
	if err != nil || digits == "" || countDigits(digits) < len(digits) {
		return "", errNumber
	}
	point := max(int64(len(whole))+shift, 0)
	if point > int64(len(digits)) {
		return "", ErrRounded
	} else if strings.Trim(digits[point:], "0") != "" {
		return "", errWhole
	}
	return sign + "0" + digits[:point], nil
}
