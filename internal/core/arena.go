package core

import (
	"fmt"
	"sort"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/heap"
)

// An arena takes all that the limit on file size leaves, if that is less than so many times
// its usual size. No block spans two arenas, so what was left over might be of no use.
const ampleRoom = 8

// spotInNewArena is addArena, and returns the room for r. It is collective over the world.
func (pe *PE) spotInNewArena(s coll.Signature, r *Request, more int) (heap.Spot, error) {
	h := pe.self.Heap
	arena, err := pe.addArena(s, r.Size, more, r.alignment())
	if err != nil {
		return heap.Spot{}, fmt.Errorf("%w: %w", ErrNoMemory, err)
	}
	spot := h.Adopt(arena, r.Size, r.alignment())
	// A binding that allocates by itself cannot hear of a refusal, and tells no network, chaos or log.
	noneRefuses := pe.world.group.Agree(s, int64(h.Mapped()) <= sys.Limit())
	h.Lend(noneRefuses && pe.Can.NearDirect && pe.network == nil && !pe.settings.Debug)
	return spot, nil
}

// addArena adds an arena with room for a block, and if it can for so many bytes more, of one size on all PEs. It is collective over the world.
func (pe *PE) addArena(s coll.Signature, size, more, align int) (*heap.Arena, error) {
	h := pe.self.Heap
	_, limited := sys.AddressRoom()
	if limited = !pe.world.group.Agree(s, !limited); limited {
		h.UnmapEmpty() // a block that keeps growing leaves a trail of them
	}
	usual, unit := h.Strides(size+more, align)
	if limited { // half of what the block leaves is for the rest of the program
		room, _ := sys.AddressRoom()
		least := (max(size, 1) + unit - 1) / unit
		usual = unit * (least + pe.leastOfAll(s, max(room/pe.neighbours.Size/unit-least, 0)/2, usual/unit-least))
	}
	ample := ampleRoom * usual
	room := pe.leastOfAll(s, h.Room()/unit, ample/unit) * unit
	h.SetAmple(!limited && room == ample)
	if room < max(size, 1) {
		return nil, fmt.Errorf("%d bytes asked for and %d in use, where %s allows each PE %d", size, h.Live(), sys.FileLimitName, h.Reserved()+room)
	}
	if usual < room && room < ample {
		if arena, err := pe.mapArena(s, room, unit); err == nil { // otherwise address space is short too
			return arena, nil
		}
	}
	return pe.mapArena(s, min(usual, room), unit)
}

// leastOfAll returns the least of most and every PE's own. Hosts differ in their limits, and in how many PEs share them.
func (pe *PE) leastOfAll(s coll.Signature, own, most int) int {
	allHave := func(n int) bool { return pe.world.group.Agree(s, own >= n) }
	if allHave(most) {
		return most
	}
	return sort.Search(most, func(n int) bool { return !allHave(n + 1) })
}

func (pe *PE) mapArena(s coll.Signature, stride, unit int) (*heap.Arena, error) {
	arena, mapErr := pe.self.Heap.Map(stride, unit)
	err := pe.agree(s, mapErr)
	if err != nil && mapErr == nil {
		pe.self.Heap.Abandon(arena)
	}
	return arena, err
}
