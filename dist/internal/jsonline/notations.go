package jsonline

import (
	"bytes"
	"errors"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/farside/farside/dist/internal/notation"
)

// otherNotations reads a time in any form that has one meaning, and an integer such as 12.0, which pandas writes in a column with gaps.
// It leaves other values to the library, which knows the field's tag. The decoder must hold all its input.
func otherNotations() json.Options {
	times := notation.Times{Zone: time.UTC}
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(tokens *jsontext.Decoder, pointer any) (err error) {
		t, isTime := pointer.(*time.Time)
		switch v := reflect.ValueOf(pointer); {
		case isTime && tokens.PeekKind() == '"':
			*t, err = times.Parse(peek(tokens, `"`, `"`))
		case v.NumMethod() == 0 && (v.Elem().CanInt() || v.Elem().CanUint()) && tokens.PeekKind() == '0':
			err = notation.Point.SetInteger(v.Elem(), peek(tokens, "", " \t,]}"))
		default:
			return errors.ErrUnsupported
		}
		if err != nil {
			return errors.ErrUnsupported
		}
		return tokens.SkipValue()
	}))
}

// peek returns the next value without reading it: the text after a prefix, up to any of some characters.
func peek(tokens *jsontext.Decoder, prefix, ends string) string {
	text := bytes.TrimLeft(tokens.UnreadBuffer(), " \t:,")[len(prefix):]
	if end := bytes.IndexAny(text, ends); end >= 0 {
		text = text[:end]
	}
	return string(text)
}
