package mix

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

const linesFile = "lines.txt"

func (p *player) play(outcomes []outcome) {
	for i, rd := range p.rounds {
		for _, step := range rd.steps[p.pe.Rank()] {
			step.take(p)
		}
		p.meet(i, rd, outcomes[i])
		if rd.meeting.isOfTheWorld() {
			p.phase++
		}
		if rd.meeting.handlesAll() {
			p.checkState(outcomes[i].states[p.pe.Rank()])
		}
	}
}

func (p *player) meet(number int, rd round, want outcome) {
	pe := p.pe
	switch rd.meeting {
	case wait:
		dist.Wait(pe)
	case length:
		check("Len", p.counts.Len(), want.keys)
	case runTasks:
		dist.Tasks(pe, rd.seedTasks(pe.Rank(), pe.Size()), func(n node, stack []node) []node { return doTask(p, n, stack) })
	case update, updateFromItself:
		p.update(rd, want)
	case gather:
		indices := rd.numbers(pe.Rank())
		got := make([]int, len(indices))
		dist.Gather(p.array, got, indices)
		for k, i := range indices {
			check("gathered element", got[k], want.array[i])
		}
	case gatherIntoItself:
		dist.Gather(p.array, p.array.Local(), p.mirrors())
		p.checkArray(want)
	case saveAndLoad:
		p.saveAndLoad(rd)
	case renewMailbox:
		p.words.Free()
		p.words = must.Get(dist.NewMailbox(pe, handler(p, p.handleWord)))
	case barrier:
		pe.Barrier()
	case allocate:
		must.Get(shmem.Alloc[int](pe, 1)).Free()
	case sortOnWorld:
		p.sort(rd, pe.World())
	case sortOnTeam:
		p.sort(rd, p.team)
	case linesOnWorld:
		p.countLines(pe.World())
	case linesOnTeam:
		p.countLines(p.team)
	case collectOnWorld:
		p.collect(rd, pe.World())
	case collectOnTeam:
		p.collect(rd, p.team)
	case syncOnTeam:
		p.deafly(p.team.Sync)
	case passToken:
		p.passToken(number, rd)
	case callPastWaiters:
		p.callPastWaiters(number, rd)
	}
}

func (p *player) update(rd round, want outcome) {
	var indices, values []int
	if rd.meeting == updateFromItself {
		indices, values = p.mirrors(), p.array.Local()
	} else {
		indices = rd.numbers(p.pe.Rank())
		for k := range indices {
			values = append(values, k)
		}
	}
	dist.Update(p.array, upc.Add, indices, values)
	p.checkArray(want)
}

func (p *player) mirrors() (indices []int) {
	for i := range p.array.Owned() {
		indices = append(indices, mirror(i))
	}
	return indices
}

// checkArray reads other PEs' elements too. No PE changes those again before another collective.
func (p *player) checkArray(want outcome) {
	for i := arrayLength - 1; i >= 0; i -= 97 {
		check("any PE's element", p.array.At(i), want.array[i])
	}
	for i, v := range p.array.Owned() {
		check("own element", *v, want.array[i])
	}
}

// saveAndLoad leaves everything as it was, which the later checks see.
func (p *player) saveAndLoad(rd round) {
	path, numbers := filepath.Join(p.folder, "saved"), rd.numbers(p.pe.Rank())
	must.Do(dist.Save(p.pe.World(), path, &numbers, p.counts, p.lists, p.array))
	clear(p.array.Local())
	p.counts.Add("not saved", 1)
	var loaded []int
	must.Do(dist.Load(p.pe.World(), path, &loaded, p.counts, p.lists, p.array))
	check("loaded slice", fmt.Sprint(loaded), fmt.Sprint(numbers))
}

func (p *player) sort(rd round, t *shmem.Team) {
	var all []int
	for member := range t.Size() {
		all = append(all, rd.numbers(t.Translate(member, p.pe.World()))...)
	}
	slices.Sort(all)
	got := dist.Sort(t, rd.numbers(p.pe.Rank()))
	end := []int{len(got)}
	shmem.InclusiveScan(t, shmem.OpSum, end, end)
	check("sorted run", slices.Equal(got, all[end[0]-len(got):end[0]]), true)
	check("an even share", max(len(got)-len(all)/t.Size(), len(all)/t.Size()-len(got)) <= 1, true)
}

func (p *player) collect(rd round, t *shmem.Team) {
	parcelsOf := func(rank int) (parcels []parcel) {
		for i := range len(rd.numbers(rank)) / 10 {
			parcels = append(parcels, replyTo(hash(uint64(rank), uint64(i))))
		}
		return parcels
	}
	want := []parcel{}
	for member := range t.Size() {
		want = append(want, parcelsOf(t.Translate(member, p.pe.World()))...)
	}
	check("collected", dist.Collect(t, parcelsOf(p.pe.Rank())), want)
}

func (p *player) countLines(t *shmem.Team) {
	must.Do(dist.Lines(t, []string{filepath.Join(p.folder, linesFile)}, func(line string) error {
		p.count(line)
		return nil
	}))
}

func (p *player) raiseFlag(number, rank int) { shmem.Store(p.flags.On(rank), number, 1) }

// awaitFlag blocks, or tests in a loop.
func (p *player) awaitFlag(number int, rd round) {
	p.deafly(func() {
		for hash(rd.seed, uint64(p.pe.Rank()))%4 == 0 && !shmem.Test(p.flags, number, shmem.EQ, 1) {
		}
		shmem.WaitUntil(p.flags, number, shmem.EQ, 1)
	})
}

func (p *player) passToken(number int, rd round) {
	next := (p.pe.Rank() + 1) % p.size()
	if p.pe.Rank() == 0 {
		p.raiseFlag(number, next)
		p.awaitFlag(number, rd)
	} else {
		p.awaitFlag(number, rd)
		p.raiseFlag(number, next)
	}
}

// callPastWaiters has one PE call another, while any that lies between them waits for the outcome.
func (p *player) callPastWaiters(number int, rd round) {
	from, to := rd.callers(p.size())
	switch p.pe.Rank() {
	case from:
		p.call(to, rd.seed)
		for rank := range p.size() {
			p.raiseFlag(number, rank)
		}
	case to:
		for !shmem.Test(p.flags, number, shmem.EQ, 1) {
			p.poll()
		}
	default:
		p.awaitFlag(number, rd)
	}
}
