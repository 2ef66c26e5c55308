package codec

import (
	"encoding/binary"
	"time"
)

// The kinds of zone.
const (
	inUTC = iota
	inLocal
	inFixed
	inNamed
)

// A zone is what travels of a time's location.
type zone struct {
	kind               byte
	offset             int // in seconds east of UTC
	abbreviation, name string
}

func zoneOf(t *time.Time) (z zone) {
	location := t.Location()
	if location == time.UTC {
		return zone{kind: inUTC}
	}
	z.abbreviation, z.offset = t.Zone()
	switch {
	case location == time.Local:
		z.kind = inLocal
	case location.String() == z.abbreviation && neverChanges(t): // FixedZone("CET", 3600) is not the location CET
		z.kind = inFixed
	default:
		z.kind, z.name = inNamed, location.String()
	}
	return z
}

func neverChanges(t *time.Time) bool {
	start, end := t.ZoneBounds()
	return start.IsZero() && end.IsZero()
}

const sizeInUTC = 8 + 4 + 1

func sizeOfTime(t *time.Time) int {
	z := zoneOf(t)
	if z.kind == inUTC {
		return sizeInUTC
	}
	return sizeInUTC + 4 + sizeOfStrings([]string{z.abbreviation, z.name})
}

// appendTime writes the Unix seconds in 8 bytes, the nanoseconds in 4, and the kind of zone in 1. Unless that is UTC, the zone's offset
// follows in 4 bytes, and its abbreviation and name as strings. A monotonic reading means nothing in another process, and is dropped.
func appendTime(b []byte, t *time.Time) []byte {
	z := zoneOf(t)
	b = binary.LittleEndian.AppendUint64(b, uint64(t.Unix()))
	b = append(binary.LittleEndian.AppendUint32(b, uint32(t.Nanosecond())), z.kind)
	if z.kind == inUTC {
		return b
	}
	return appendStrings(binary.LittleEndian.AppendUint32(b, uint32(z.offset)), []string{z.abbreviation, z.name})
}

// zones has the locations that a decoder has met, by their encoding.
type zones map[string]*locations

const mostZones = 1 << 12

// locations are those that may stand for a zone.
type locations struct {
	zone
	ruled *time.Location // this host's of that name, or nil
	fixed *time.Location
}

func (known *zones) nextTime(b []byte, t *time.Time) (rest []byte, ok bool) {
	if len(b) < sizeInUTC {
		return nil, false
	}
	nanoseconds := binary.LittleEndian.Uint32(b[8:])
	instant := time.Unix(int64(binary.LittleEndian.Uint64(b)), int64(nanoseconds))
	if b[sizeInUTC-1] == inUTC {
		*t = instant.UTC()
		return b[sizeInUTC:], nanoseconds < 1e9
	}
	l, rest := known.next(b[sizeInUTC-1:])
	if l == nil {
		return nil, false
	}
	*t = l.place(instant)
	return rest, nanoseconds < 1e9
}

// next returns nil unless b starts with a zone.
func (known *zones) next(b []byte) (l *locations, rest []byte) {
	if len(b) < 1+4 || b[0] > inNamed {
		return nil, nil
	}
	var texts [2][]byte
	rest = b[1+4:]
	for i := range texts {
		length, width := binary.Uvarint(rest)
		if width <= 0 || length > uint64(len(rest)-width) {
			return nil, nil
		}
		texts[i], rest = rest[width:][:length], rest[width:][length:]
	}
	encoding := b[:len(b)-len(rest)]
	if l = (*known)[string(encoding)]; l == nil {
		if *known == nil || len(*known) == mostZones {
			*known = zones{}
		}
		l = locationsOf(zone{b[0], int(int32(binary.LittleEndian.Uint32(b[1:]))), string(texts[0]), string(texts[1])})
		(*known)[string(encoding)] = l
	}
	return l, rest
}

func locationsOf(z zone) *locations {
	l := &locations{zone: z, fixed: time.FixedZone(z.abbreviation, z.offset)}
	switch z.kind {
	case inLocal:
		l.ruled = time.Local
	case inNamed:
		l.ruled, _ = time.LoadLocation(z.name) // this host may lack it
	}
	return l
}

// place keeps the sender's clock reading, also where this host has other rules for the zone.
func (l *locations) place(instant time.Time) time.Time {
	if l.ruled != nil {
		t := instant.In(l.ruled)
		if abbreviation, offset := t.Zone(); abbreviation == l.abbreviation && offset == l.offset {
			return t
		}
	}
	return instant.In(l.fixed)
}
