package site

import (
	"encoding/json"
	"hash/fnv"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
)

// An ID stands for a site in the pool of a host's job, where each is stored once: as a length, and then so much JSON. Zero is none.
type ID uint32

// MostFrames is how many lines a PE looks for: that of the call, and its callers'. Inlining may add to them in C.
const MostFrames = 4

const (
	inPool    = 0xf4 // apart from the names of teams
	alignment = 128  // of a named piece
)

type length = uint32

// Store returns the ID of a site, or zero if there is no memory for it. Many PEs may store one site at once, and then write the same bytes.
func Store(j *job.Job, s Site) ID {
	text, _ := json.Marshal(s) // takes any strings
	hash := fnv.New64a()
	hash.Write(text)
	size := mem.SizeOf[length]() + len(text)
	offset, err := j.Named(job.Name{inPool, hash.Sum64()}, size)
	if err != nil {
		return 0
	}
	piece, err := j.Bytes(offset, size)
	if err != nil {
		return 0
	}
	*mem.As[length](piece) = length(copy(piece[mem.SizeOf[length]():], text))
	return ID(offset / alignment)
}

// Load returns a site as it was stored.
func Load(j *job.Job, id ID) (s Site, err error) {
	offset := job.Offset(id) * alignment
	head, err := j.Bytes(offset, mem.SizeOf[length]())
	if err != nil {
		return s, err
	}
	whole, _ := j.Bytes(offset, len(head)+int(*mem.As[length](head))) // it is mapped now
	err = json.Unmarshal(whole[len(head):], &s)
	return s, err
}
