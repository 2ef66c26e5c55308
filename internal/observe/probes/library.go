package probes

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A Library holds what the ELF notes of a library or a program say of its probes.
type Library struct {
	path  string
	sites map[string]map[string][]site // by provider and probe
}

// A site is one place where a probe fires, as the operands that hold its arguments there.
type site []string

// ReadLibrary reads the probes of an ELF file. It fails if there are none.
func ReadLibrary(path string) (*Library, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != elf.ELFMAG {
		return nil, fmt.Errorf("%s is not an ELF file", path)
	}
	lib := &Library{path, map[string]map[string][]site{}}
	switch err := lib.read(file); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%s is cut short", path)
	case err != nil:
		return nil, fmt.Errorf("%s is a damaged ELF file: %w", path, err)
	case len(lib.sites) == 0:
		return nil, fmt.Errorf("%s has no probes", path)
	}
	return lib, nil
}

func (lib *Library) read(file io.ReaderAt) error {
	f, err := elf.NewFile(file)
	if err != nil {
		return err
	}
	addressSize := 8
	if f.Class == elf.ELFCLASS32 {
		addressSize = 4
	}
	for _, section := range f.Sections {
		if section.Name != ".note.stapsdt" {
			continue
		}
		notes, err := section.Data()
		if err == nil {
			err = lib.addNotes(notes, f.ByteOrder, addressSize)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addNotes reads notes as sys/sdt.h writes them. Each holds three addresses, and
// then three C strings: the provider, the probe, and its arguments between spaces.
func (lib *Library) addNotes(notes []byte, order binary.ByteOrder, addressSize int) error {
	const headerSize, probeNote = 12, 3
	padded := func(size uint32) int { return (int(size) + 3) &^ 3 }
	for len(notes) > 0 {
		if len(notes) < headerSize {
			return io.ErrUnexpectedEOF
		}
		start, size, kind := headerSize+padded(order.Uint32(notes)), order.Uint32(notes[4:]), order.Uint32(notes[8:])
		if start+int(size) > len(notes) {
			return io.ErrUnexpectedEOF
		}
		owner, body := string(notes[headerSize:start]), notes[start:][:size]
		notes = notes[min(start+padded(size), len(notes)):]
		if owner != "stapsdt\x00" || kind != probeNote {
			continue
		}
		fields := strings.Split(string(body[min(3*addressSize, len(body)):]), "\x00")
		if len(fields) < 4 {
			return errors.New("a probe's note lacks its names")
		}
		lib.add(fields[0], fields[1], splitOperands(fields[2]))
	}
	return nil
}

// splitOperands splits a list such as "8@x0 -4@[sp, 12]".
func splitOperands(list string) site { return operand.FindAllString(list, -1) }

var operand = regexp.MustCompile(`(?:\[[^\]]*\]|\S)+`)

func (lib *Library) add(provider, probe string, s site) {
	if lib.sites[provider] == nil {
		lib.sites[provider] = map[string][]site{}
	}
	lib.sites[provider][probe] = append(lib.sites[provider][probe], s)
}

func (lib *Library) providers() []string { return slices.Sorted(maps.Keys(lib.sites)) }
