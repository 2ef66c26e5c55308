package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/farside/farside/internal/observe/check/model"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/symbols"
	"github.com/farside/farside/internal/observe/trace"
)

// A site is where a PE makes a call, a load or a store.
type site struct {
	rank int
	name trace.Name                // of a call. In Go and Java a space follows it, and then the lines that lead to it, with newlines between.
	path [record.PathLength]uint64 // return addresses, innermost first
}

// places is what the checker knows of the PEs' code and variables.
type places struct {
	sites   []site
	numbers map[site]uint32
	files   map[string]*symbols.File
	blocks  map[blockName]block
	globals map[int][]globals // by rank
}

type blockName struct {
	rank int
	ref  uint64
}

type block struct {
	size uint64
	site uint32
}

// globals is one segment of them.
type globals struct {
	ref, size uint64
	inFile    uint64 // its address there
	file      *symbols.File
}

func newPlaces() places {
	return places{sites: []site{{}}, numbers: map[site]uint32{}, files: map[string]*symbols.File{}, blocks: map[blockName]block{}, globals: map[int][]globals{}}
}

func (p *places) number(s site) uint32 {
	number, known := p.numbers[s]
	if !known {
		number = uint32(len(p.sites))
		p.sites, p.numbers[s] = append(p.sites, s), number
	}
	return number
}

// fileAt returns the file that a PE has loaded at an address, its path, and the address in it.
func (c *Checker) fileAt(rank int, address uint64) (*symbols.File, string, uint64) {
	module, path := c.board.ModuleAt(c.job, rank, address)
	if c.files[path] == nil {
		c.files[path] = symbols.Open(path)
	}
	return c.files[path], path, address - module.Base
}

func (c *Checker) addGlobals(rank int, r record.Record, address uint64) {
	file, _, inFile := c.fileAt(rank, address)
	c.globals[rank] = append(c.globals[rank], globals{r.Address, r.Size, inFile, file})
}

// globalAt returns the file that has a PE's global, or nil, and the address there.
func (p *places) globalAt(rank int, ref uint64) (*symbols.File, uint64) {
	for _, g := range p.globals[rank] {
		if ref-g.ref < g.size {
			return g.file, g.inFile + ref - g.ref
		}
	}
	return nil, 0
}

// noteSegment follows the heap's blocks, and looks for transfers that leave their variable.
func (c *Checker) noteSegment(rank int, segment []record.Record) {
	for i := range segment {
		switch r := &segment[i]; {
		case r.Flags&(record.Private|record.Gathered) != 0:
		case r.Kind == record.Alloc:
			c.blocks[blockName{rank, r.Address}] = block{r.Size, r.Site}
		case r.Kind == record.Free:
			delete(c.blocks, blockName{rank, r.Address})
		case r.Kind >= record.Read && r.Kind <= record.AtomicLoad:
			var toLast int64
			if before := &segment[max(i-1, 0)]; before.Kind == record.Strides {
				toLast = int64((before.Size - 1) * before.Address)
			}
			c.checkBounds(rank, r, toLast, r.Size)
		}
	}
}

// checkBounds reports an access that leaves the global in which it starts. Its last block lies so far from its first.
func (c *Checker) checkBounds(rank int, r *record.Record, toLast int64, blockSize uint64) {
	before, after := uint64(max(-toLast, 0)), blockSize+uint64(max(toLast, 0))
	file, address := c.globalAt(rank, r.Address)
	if file == nil {
		return
	}
	switch v := file.VariableAt(address); {
	case v == nil:
	case address+after > v.End:
		next := file.VariableAfter(address)
		if next != nil && next.Start >= address+after {
			next = nil
		}
		c.reportOverrun(rank, r, "end", plural(int(after), "byte")+" at", address, v, next)
	case before > address-v.Start:
		c.reportOverrun(rank, r, "start", plural(int(before), "byte")+" before", address, v, file.VariableAt(address-before))
	}
}

// describeMemory names a byte of a PE.
func (c *Checker) describeMemory(race model.Race) string {
	if race.IsPrivate {
		return fmt.Sprintf("a private buffer of PE %d, at %#x", race.Owner, race.Address)
	}
	if file, address := c.globalAt(race.Owner, race.Address); file != nil {
		switch v := file.VariableAt(address); {
		case v == nil:
			return fmt.Sprintf("the global at %#x of PE %d", address, race.Owner)
		case v.Start == address:
			return fmt.Sprintf("%v of PE %d", v, race.Owner)
		default:
			return fmt.Sprintf("%v+%d of PE %d", v, address-v.Start, race.Owner)
		}
	}
	for name, b := range c.blocks {
		if offset := race.Address - name.ref; name.rank == race.Owner && offset < b.size {
			_, lines := c.describeSite(b.site)
			return fmt.Sprintf("byte %d of the block allocated at %s, on PE %d", offset, strings.Join(lines[:min(len(lines), 2)], " from "), race.Owner)
		}
	}
	return fmt.Sprintf("symmetric memory of PE %d", race.Owner)
}

const unknownLine = "an unknown line"

// describeSite returns a site's call, or nothing for the program's own access. It also returns its line, and those of its callers.
func (c *Checker) describeSite(number uint32) (call string, lines []string) {
	s := c.sites[number]
	if s.name != 0 {
		var line string
		var cites bool
		if call, line, cites = strings.Cut(c.reader.Label(s.name), " "); cites {
			return call, strings.Split(cmp.Or(line, unknownLine), "\n")
		}
	}
	var inHeaders []string
	for depth, address := range s.path {
		if address == 0 {
			break
		}
		file, path, inFile := c.fileAt(s.rank, address-1) // in the call, not after it
		found := file.Lines(inFile)
		if len(found) == 0 && depth == 0 && path != "" {
			c.lacksLines, lines = filepath.Base(path), []string{fmt.Sprintf("%s+%#x", filepath.Base(path), inFile)}
		}
		for _, line := range found {
			text := fmt.Sprint(filepath.Base(line.Path), ":", line.Number)
			if isLibraryHeader(line.Path) || line.Number == 0 {
				inHeaders = append(inHeaders, text)
			} else {
				lines = append(lines, text)
			}
		}
	}
	if len(lines) == 0 {
		return call, append(inHeaders, unknownLine)[:1]
	}
	return call, lines
}

func isLibraryHeader(path string) bool {
	path = filepath.Clean(path)
	return strings.HasPrefix(path, "/usr/include/") || strings.HasPrefix(path, "/usr/lib/") || strings.Contains(path, "/include/c++/") || symbols.IsOwnHeader(path)
}
