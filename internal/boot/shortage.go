package boot

import (
	"fmt"

	"github.com/farside/farside/internal/base/goruntime/shortage"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// watchForShortage has the job end with one line if Go's runtime gets no memory or thread, in however many PEs.
func (p *Process) watchForShortage(j *job.Job, rank int) {
	p.ExplainsShortage = shortage.Watch(fmt.Sprintf("shmem: PE %d: ", rank), p.binding.Hooks.InGo, func(line string) {
		if j.State(rank) == job.Finalized { // the others run on, as after any failure of such a PE
			if j.ClaimNotice(job.NoticeShortage) {
				shortage.Print(line)
			}
			return
		}
		ending := job.Ending{Rank: rank, Status: shortage.Status}
		if p.supervised {
			ending.Message = line
		}
		if j.End(ending) && !p.supervised {
			shortage.Print(line)
		}
		for !j.HasEnded() { // or else the launcher would blame this exit
			sys.Yield()
		}
		shortage.Sleep(p.Linger())
	})
}
