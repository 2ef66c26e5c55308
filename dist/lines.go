package dist

import (
	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/textsplit"
	"github.com/farside/farside/shmem"
)

// Lines calls f for each line of the files that paths name, on exactly one member. It is collective.
// All members must pass the same paths, and see the same files there, or copies of them.
//
// A path is a file, a folder or a glob. A folder stands for the regular files under it. A glob may hold *, ?, [a-z] and {a,b},
// and ** for any number of folders. It must match something. A name that exists is never taken for a glob.
// Folders and wildcards leave out names that start with . or _, except those like _day=1. Links are followed, and a file counts once however many paths lead to it.
//
// A line ends at \n, \r\n or \r, which f does not get, or at the end of its file. A file whose first bytes are those of gzip, zstd,
// bzip2 or xz is decompressed. A byte order mark is dropped, and UTF-16 that starts with one becomes UTF-8.
// Files of binary data give a [*BinaryError]. A zero byte later in a text is an error at its line.
//
// A file is read up to the size that it had when Lines began. If it turns out shorter, or differs in a sample of its bytes, that is an error.
// So is a file that only some hosts have.
//
// Members get about equal numbers of bytes, and each gets its lines of a file in order. A compressed or UTF-16 file goes whole to one member.
// A pipe, a device, /dev/stdin, or a file without a true size, as in /proc, goes to the member that is first in the world.
//
// F may keep its line, which then holds about 32 KiB of text in memory unless it is cloned. F may send and add, but not call a
// collective. A member that has finished handles messages until the others have.
//
// A member stops at the first error from a file or from f, and the others finish their shares. Then Lines returns an error on all.
// One from f comes with the file and line number, and is wrapped on the member where it arose.
func Lines(t *shmem.Team, paths []string, f func(line string) error) error {
	c := callOn(t, "dist.Lines")
	defer c.RunErrands()()
	in, err := startInput(c, paths, fileset.Share, refuseNil(f == nil, "f"))
	if err != nil {
		return err
	}
	defer in.stop()
	return in.finish(in.readLines(textsplit.Consumer{Line: f}))
}
