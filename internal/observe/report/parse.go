package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/farside/farside/internal/observe/trace"
)

// An event is a call as the trace gives it. Its buffers serve the next one.
type event struct {
	name, category, phase     []byte
	start, duration           float64 // in microseconds
	pe, thread                float64
	target, bytes             float64 // absent if the call has none
	site                      float64 // the id of a call's, or zero; or that which the event defines
	stack                     []byte  // of the site that it defines, as JSON
	isUnfinished, isContinued bool
	// The totals of a PE's collectives have these.
	moving float64
	given  []run
	// The recorder ends a trace with an event that has these.
	isIncomplete                    bool
	missed, jobSize, version, limit float64
}

const absent = -1

// read takes Chrome trace JSON: an object with the list traceEvents, or only that list.
func (t *traces) read(r io.Reader) error {
	p := parser{
		decoder: jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
		traces:  t,
	}
	p.trace()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](p.err)
	switch {
	case p.err == nil:
		return nil
	case errors.Is(p.err, io.EOF):
		return fmt.Errorf("%w: it is empty", errOtherKind)
	case errors.Is(p.err, io.ErrUnexpectedEOF):
		return fmt.Errorf("cut short after %s", plural(p.events, "event"))
	case isSyntax && p.events > 0:
		return fmt.Errorf("the trace is damaged: bad JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	case isSyntax:
		return fmt.Errorf("%w: bad JSON at byte %d: %w", errOtherKind, syntax.ByteOffset, syntax.Err)
	}
	return p.err
}

// A parser keeps its first error, and reads nothing after it.
type parser struct {
	decoder *jsontext.Decoder
	traces  *traces
	event   event
	events  uint64
	key     []byte
	err     error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%w: %s", errOtherKind, fmt.Sprintf(format, args...))
	}
}

func (p *parser) trace() {
	calls, foreign := p.traces.calls, p.traces.foreign
	isFound := p.decoder.PeekKind() == '['
	if isFound {
		p.list()
	} else {
		for p.open('{', "the file"); p.nextKey(); {
			if string(p.key) == "traceEvents" {
				isFound = true
				p.list()
			} else {
				p.skip()
			}
		}
	}
	switch {
	case !isFound:
		p.fail("it has no traceEvents")
	case p.traces.calls == calls && p.traces.foreign > foreign:
		p.fail("none of its events is a call of Farside")
	case p.err == nil:
		if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
			p.fail("more follows its end")
		}
	}
}

func (p *parser) list() {
	for p.open('[', "traceEvents"); p.more(']'); {
		p.readEvent()
		if p.err != nil {
			return
		}
		p.events++
		if e := &p.event; e.version > trace.Version && string(e.name) == "trace_state" {
			p.err = fmt.Errorf("its format has version %v, and this Farside reads up to %d", e.version, trace.Version)
			return
		}
		if err := p.traces.add(&p.event); err != nil {
			p.err = fmt.Errorf("the trace is damaged: event %d %w", p.events, err)
		}
	}
}

func (p *parser) readEvent() {
	e := &p.event
	*e = event{
		name: e.name[:0], category: e.category[:0], phase: e.phase[:0], given: e.given[:0], stack: e.stack[:0],
		start: math.NaN(), duration: math.NaN(), pe: math.NaN(), target: absent, bytes: absent,
	}
	for p.open('{', "an event"); p.nextKey(); {
		switch string(p.key) {
		case "name":
			e.name = p.text(e.name)
		case "cat":
			e.category = p.text(e.category)
		case "ph":
			e.phase = p.text(e.phase)
		case "ts":
			e.start = p.number()
		case "dur":
			e.duration = p.number()
		case "pid":
			e.pe = peOf(p.number())
		case "tid":
			e.thread = p.number()
		case "args":
			p.readArguments()
		default:
			p.skip()
		}
	}
}

// peOf takes a pid of either version of the format.
func peOf(pid float64) float64 {
	if pid >= trace.FirstPID {
		return pid - trace.FirstPID
	}
	return pid
}

func (p *parser) readArguments() {
	if p.decoder.PeekKind() != '{' {
		p.skip()
		return
	}
	for p.open('{', "args"); p.nextKey(); {
		switch string(p.key) {
		case "target":
			p.event.target = p.number()
		case "bytes":
			p.event.bytes = p.number()
		case "unfinished":
			p.event.isUnfinished = p.value().Kind() == 't'
		case "continued":
			p.event.isContinued = p.value().Kind() == 't'
		case "site", "id":
			p.event.site = p.number()
		case "stack":
			p.event.stack = append(p.event.stack[:0], p.value()...)
		case "limit":
			p.event.limit = p.number()
		case "moving":
			p.event.moving = p.number()
		case "given":
			p.readRuns()
		case "complete":
			p.event.isIncomplete = p.value().Kind() == 'f'
		case "pes":
			p.event.jobSize = p.number()
		case "version":
			p.event.version = p.number()
		case "missed":
			p.event.missed = p.number()
		default:
			p.skip()
		}
	}
}

func (p *parser) readRuns() {
	if p.decoder.PeekKind() != '[' {
		p.skip()
		return
	}
	for p.open('[', "given"); p.more(']'); {
		var numbers [4]float64
		p.open('[', "a run of PEs")
		for i := 0; p.more(']'); i++ {
			number := p.number()
			if i < len(numbers) {
				numbers[i] = number
			}
		}
		if len(p.event.given) == maxPEs {
			p.fail("an event has more than %d runs of PEs", maxPEs)
		}
		p.event.given = append(p.event.given, run{numbers[0], numbers[1], numbers[2], numbers[3]})
	}
}

// open reads the start of an object or a list.
func (p *parser) open(kind jsontext.Kind, what string) {
	var token jsontext.Token
	if token, p.err = p.decoder.ReadToken(); p.err == nil && token.Kind() != kind {
		p.fail("%s does not start with %v, near byte %d", what, kind, p.decoder.InputOffset())
	}
}

// more reports whether the object or list goes on, and else reads its end.
func (p *parser) more(end jsontext.Kind) bool {
	if p.err != nil {
		return false
	}
	if kind := p.decoder.PeekKind(); kind != end && kind != 0 {
		return true
	}
	_, p.err = p.decoder.ReadToken()
	return false
}

func (p *parser) nextKey() bool {
	if !p.more('}') {
		return false
	}
	p.key = p.text(p.key)
	return p.err == nil
}

func (p *parser) skip() { p.err = p.decoder.SkipValue() }

func (p *parser) value() (v jsontext.Value) {
	v, p.err = p.decoder.ReadValue()
	return v
}

// text reads a string into buffer. Any other value is empty.
func (p *parser) text(buffer []byte) []byte {
	v := p.value()
	switch {
	case v.Kind() != '"':
		return buffer[:0]
	case bytes.IndexByte(v, '\\') < 0:
		return append(buffer[:0], v[1:len(v)-1]...)
	}
	buffer, _ = jsontext.AppendUnquote(buffer[:0], v) // bad UTF-8 is replaced
	return buffer
}

// number returns NaN for any other value, which is wrong only in a call.
func (p *parser) number() float64 {
	if v := p.value(); v.Kind() == '0' {
		if number, err := strconv.ParseFloat(string(v), 64); err == nil {
			return number
		}
	}
	return math.NaN()
}
