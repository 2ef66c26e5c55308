// Wordcount prints the ten commonest words in the files under a directory.
//
//	farside run -n 4 ./examples/wordcount DIR
//
// A word is any run of bytes between ASCII white space. Each word has one PE as
// its owner. In each round a PE counts a few megabytes of text by itself, and
// then sends the counts to their owners.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/farside/farside/shmem"
)

const (
	roundSize = 4 << 20 // bytes of text that a PE counts between exchanges
	shown     = 10
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		if len(os.Args) != 2 {
			return errors.New("usage: wordcount DIR")
		}
		pieces, err := shareOut(pe.World(), os.Args[1])
		if err != nil {
			return err
		}
		owned, err := count(pe.World(), pieces)
		if err != nil {
			return err
		}
		return report(pe.World(), owned)
	})
}

// count returns the words that this PE owns, with their counts in all PEs' pieces.
func count(world *shmem.Team, pieces []piece) (*table, error) {
	owned, seen := newTable(), newTable()
	out := make([][]byte, world.Size())
	var buffer bytes.Buffer
	for shmem.ReduceValue(world, shmem.OpMax, len(pieces)) > 0 {
		for size := 0; size < roundSize && len(pieces) > 0; pieces = pieces[1:] {
			text, err := pieces[0].read(&buffer)
			if err != nil {
				return nil, err
			}
			for word := range words(text) {
				seen.add(word, 1)
			}
			seen.flush()
			size += len(text)
		}
		for r := range seen.records.all() {
			owner := crc32.Checksum(r.word(), castagnoli) % uint32(len(out))
			out[owner] = append(out[owner], r...)
		}
		for sender, in := range shmem.Exchange(world, out) {
			owned.merge(in)
			out[sender] = out[sender][:0]
		}
		seen.reset()
	}
	return owned, nil
}

// All PEs must agree on a word's owner, which rules out the tables' seeded hash.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func report(world *shmem.Team, owned *table) error {
	var total uint64
	for r := range owned.records.all() {
		total += r.count()
	}
	total = shmem.ReduceValue(world, shmem.OpSum, total)
	distinct := shmem.ReduceValue(world, shmem.OpSum, owned.len)

	// A word among the commonest of all is among the commonest of its owner.
	out := make([][]byte, world.Size())
	out[0] = owned.records.commonest(shown)
	finalists := records(bytes.Join(shmem.Exchange(world, out), nil))
	if world.Rank() != 0 {
		return nil
	}
	var lines []byte
	for r := range finalists.commonest(shown).all() {
		lines = fmt.Appendf(lines, "%d %s\n", r.count(), r.word())
	}
	_, err := fmt.Printf("%stotal: %d words, %d distinct\n", lines, total, distinct)
	return err
}
