package tally_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/tools/must"
)

func TestOneHostOfALargeJob(t *testing.T) {
	const size, here, sites = 10000, 64, 500
	path, j := filepath.Join(t.TempDir(), "out.json"), must.Get(job.Create(size, 1))
	defer j.Close()
	control, _ := j.Files()
	memory := func() int64 { return must.Get(control.Stat()).Sys().(*syscall.Stat_t).Blocks * 512 }
	writer, before := must.Get(tally.Start(j, path)), memory()
	ids := make([]site.ID, sites)
	for i := range ids {
		ids[i] = site.Store(j, site.Site{Call: "Put", Category: "put", Stack: []site.Frame{{Function: "main", File: "main.go", Line: i + 1}}})
	}
	for rank := range here {
		book := must.Get(tally.Attach(j, rank)).NewBook()
		for i := range 3 * size {
			book.Count(book.TallyOf(ids[i%sites]), event.Put, i%size, 8)
		}
	}
	must.Do(writer.Finish())
	file := must.Get(os.Open(path))
	defer file.Close()
	p := must.Get(profile.Read(file))
	if len(p.Sites) != sites || p.Sites[0].Calls != here*3*size/sites || p.Received[size-1] != here*3*8 || len(p.PEs) != here || !p.Complete {
		t.Errorf("got %d sites, the first with %+v, and %d PEs", len(p.Sites), p.Sites[0], len(p.PEs))
	}
	// The files of all hosts together must be as small as one file of the job.
	if bytes, used := must.Get(file.Stat()).Size(), memory()-before; bytes*size/here > 50e6 || used > here<<19 {
		t.Errorf("the file has %d bytes, and the PEs have used %d", bytes, used)
	}
}
