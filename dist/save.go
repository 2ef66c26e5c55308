package dist

import (
	"io"
	"slices"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/sharedfile"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// Save writes parts to one file, which [Load] reads at any job size. A part is one of these:
//
//   - [Same] of a value that every member holds, such as a step.
//   - A pointer to a slice of whatever a message may be, of which each member has its own elements.
//   - [Share] of an array that the program has cut up itself.
//   - A *upc.Array or a *[Map]. These need the world as the team.
//   - Any other [Part], such as a *halo.Grid or a type of your own.
//
// Save is collective, with the same path and the same types, and an error on one member is returned on all. On the world
// it starts with [Wait] and a barrier. The path must be on a file system that the members share.
// Only those on the first member's host write to it, and the others send them their data. Nothing should change the parts meanwhile.
//
// Save replaces the file whole or not at all, even if the job is killed or the disk is full, and
// the data is on the disk when it returns. It follows symbolic links, and keeps the permissions and the ACL of a file that it replaces.
func Save(t *shmem.Team, path string, parts ...any) error {
	c, err := beginFileCall(t, "dist.Save", path, parts)
	if err != nil {
		return err
	}
	for i, p := range c.pieces {
		if v, isVerifier := p.(verifier); isVerifier {
			if err := inPart(i, v.verify()); err != nil {
				return c.settle(err)
			}
		}
	}
	file, err := sharedfile.Create(c.Call, path)
	if err != nil {
		return err
	}
	return file.Finish(c.writeArchive(file))
}

func (c fileCall) writeArchive(file *sharedfile.File) error {
	if err := c.appendOnce(file, make([]byte, archive.HeaderSize)); err != nil {
		return err
	}
	index := archive.Index{Writers: c.Size()}
	for _, p := range c.pieces {
		text, layout := p.storedAs()
		n, records := p.records()
		w := archive.Writer{Member: c.Rank()}
		if err := file.Append(layout.Size(n, records), func(out io.Writer) error { return w.Write(out, layout, records) }); err != nil {
			return err
		}
		index.Parts = append(index.Parts, archive.Part{Type: text, Chunks: slices.Concat(distcore.Collect(c.Call, w.Chunks)...)})
	}
	header, tail := index.Encode()
	if err := c.appendOnce(file, tail); err != nil {
		return err
	}
	return file.Overwrite(0, header)
}

// appendOnce appends the first member's b.
func (c fileCall) appendOnce(file *sharedfile.File, b []byte) error {
	if c.Rank() != 0 {
		b = nil
	}
	return file.Append(len(b), func(out io.Writer) error {
		_, err := out.Write(b)
		return err
	})
}
