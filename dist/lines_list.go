package dist

import (
	"fmt"
	"slices"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/internal/core/distcore"
)

// shareFiles returns the caller's share of the files that paths name. It is collective, and fails on all members or on none.
//
// One member lists the files for all, as they may be changing. One on each other host checks that it sees the same.
func shareFiles(c distcore.Call, paths []string, divide division, refusal error) ([]fileset.Piece, error) {
	if err := c.Agree("paths", fmt.Sprintf("%q", paths)); err != nil {
		return nil, err
	}
	lister := firstInWorld(c)
	inspectors := firstOnOtherHosts(c, lister)
	number := slices.Index(inspectors, c.Rank())
	var inspection fileset.Inspection
	if number >= 0 {
		inspection = fileset.Inspect(paths)
	}
	if err := c.FirstError(refusal); err != nil {
		return nil, err
	}
	var files []fileset.File
	var err error
	if c.Rank() == lister {
		files, err = fileset.List(paths)
	}
	if err := c.FirstError(err); err != nil {
		return nil, err
	}
	out := make([][]byte, c.Size())
	for member, share := range divide(files, c.Size(), lister) {
		out[member] = encodeAll(share)
	}
	pieces := scatter[fileset.Piece](c, lister, out)
	if len(inspectors) == 0 {
		return pieces, nil
	}
	clear(out)
	listing := encodeAll(files)
	for _, member := range inspectors {
		out[member] = listing
	}
	files = scatter[fileset.File](c, lister, out)
	if number >= 0 {
		err = inspection.Compare(files, number, len(inspectors))
	}
	return pieces, c.FirstError(err)
}

// firstInWorld returns the member with the lowest rank in the world, since only PE 0 has the job's standard input.
func firstInWorld(c distcore.Call) (first int) {
	for member := range c.Size() {
		if c.WorldRank(member) < c.WorldRank(first) {
			first = member
		}
	}
	return first
}

// firstOnOtherHosts returns a member from each host but the lister's.
func firstOnOtherHosts(c distcore.Call, lister int) (members []int) {
	hostOf := c.PE().HostOf()
	if hostOf == nil {
		return nil
	}
	seen := map[int32]bool{hostOf[c.WorldRank(lister)]: true}
	for member := range c.Size() {
		if host := hostOf[c.WorldRank(member)]; !seen[host] {
			seen[host], members = true, append(members, member)
		}
	}
	return members
}

func encodeAll[T any](values []T) (b []byte) {
	plan := codec.For[T]()
	for i := range values {
		b = codec.Append(plan, b, &values[i])
	}
	return b
}

// scatter returns the values that the root has encoded for the caller.
func scatter[T any](c distcore.Call, root int, out [][]byte) (mine []T) {
	in, sizes := make([][]byte, c.Size()), make([]int, c.Size())
	for member := range out {
		sizes[member] = len(out[member])
	}
	in[root] = make([]byte, distcore.AllToAll(c, sizes)[root])
	distcore.Exchange(c, in, out)
	decoder := codec.Decoder{Plan: codec.For[T]()}
	var v T
	for rest, ok := codec.Next(&decoder, in[root], &v); ok; rest, ok = codec.Next(&decoder, rest, &v) {
		mine = append(mine, v)
	}
	return mine
}
