package jsonline

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/farside/farside/dist/internal/notation"
)

// explain rewrites the library's error, whose wording differs from run to run on purpose. Columns count bytes.
func explain(line string, err error) error {
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause := bad.Err
		if errors.Is(cause, io.ErrUnexpectedEOF) {
			cause = errors.New("the line ends within a value; each record must be on one line")
		}
		return fmt.Errorf("%s%w", place(bad.ByteOffset, bad.JSONPointer), cause)
	}
	bad, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	value := valueAt(line, bad.ByteOffset)
	start := place(bad.ByteOffset, bad.JSONPointer) + value
	if cause, ok := errors.AsType[refusal](err); ok {
		return fmt.Errorf("%s %w", start, cause.error)
	} else if cause, ok := errors.AsType[*time.ParseError](err); ok && bad.GoType == reflect.TypeFor[time.Time]() {
		return fmt.Errorf("%s is not a time in the layout %q", start, cause.Layout)
	} else if bad.JSONKind == '[' && bad.JSONPointer == "" {
		return fmt.Errorf("%s is an array, but each line must hold one %v", start, bad.GoType)
	} else if bad.Err != nil {
		return fmt.Errorf("%s does not fit the type %v: %w", start, bad.GoType, bad.Err)
	}
	return fmt.Errorf("%s does not fit the type %v", start, bad.GoType)
}

func place(offset int64, pointer jsontext.Pointer) string {
	if pointer == "" {
		return fmt.Sprintf("column %d: ", offset+1)
	}
	return fmt.Sprintf("column %d: field %s: ", offset+1, notation.Quote(string(pointer[1:])))
}

// valueAt returns the start of the value at an offset. The library's error has it only for some faults.
func valueAt(line string, offset int64) string {
	const most = 60
	text := line[offset:]
	if value, err := jsontext.NewDecoder(strings.NewReader(text)).ReadValue(); err == nil {
		text = string(value)
	}
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*s...", most, text)
	}
	return text
}

func firstInvalid(s string) int {
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			return i
		}
	}
	return len(s)
}
