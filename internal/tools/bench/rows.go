package bench

import "github.com/farside/farside/shmem"

var rows = []row{
	{"p", 400_000, 0, firstPE, putOne, checkPutOne},
	{"g", 400_000, 0, firstPE, getOne, checkGetOne},
	{"put8_quiet", 200_000, 1, firstPE, putAndQuiet, checkPut},
	{"put4k_quiet", 40_000, 512, firstPE, putAndQuiet, checkPut},
	{"put1m_quiet", 200, mibWords, firstPE, putAndQuiet, checkPut},
	{"get1m", 200, 0, firstPE, getAll, checkGetAll},
	{"fetch_add", 200_000, 0, firstPE, fetchAdd, checkFetchAdd},
	{"ping_pong", 20_000, 0, allPEs, pingPong, checkPingPong},
	{"lock", 5_000, 0, allPEs, lockAndUnlock, checkLock},
	{"barrier", 20_000, 0, allPEs, barrier, checkBarrier},
	{"sum8", 10_000, 1, allPEs, sum, checkSum},
	{"sum1m", 50, mibWords, allPEs, sum, checkSum},
}

// every reports whether f holds for all i below n.
func every(n int, f func(i int) bool) bool {
	for i := range n {
		if !f(i) {
			return false
		}
	}
	return true
}

func putOne(s *state, n int) {
	data, peer := s.data, s.peer
	for i := range n {
		data.On(peer).Set(i&(spreadLen-1), int64(i))
	}
}

func checkPutOne(s *state, n int) bool {
	return s.pe.Rank() != 1 || every(min(n, spreadLen), func(back int) bool {
		i := n - 1 - back
		return s.data.Local()[i%spreadLen] == int64(i)
	})
}

func getOne(s *state, n int) {
	data, peer, total := s.data, s.peer, int64(0)
	for i := range n {
		total += data.On(peer).At(i & (spreadLen - 1))
	}
	s.tally = total
}

func checkGetOne(s *state, n int) bool {
	want := int64(0)
	for i := range n {
		want += original(1, i%spreadLen)
	}
	return !s.first || s.tally == want
}

func putAndQuiet(s *state, n int) {
	pe, data, peer, src := s.pe, s.data, s.peer, s.private[:s.words]
	for range n {
		data.On(peer).Put(0, src)
		pe.Quiet()
	}
}

func checkPut(s *state, _ int) bool {
	return s.pe.Rank() != 1 || every(s.words, func(i int) bool { return s.data.Local()[i] == s.private[i] })
}

func getAll(s *state, n int) {
	for range n {
		s.data.On(s.peer).Get(0, s.private)
	}
}

func checkGetAll(s *state, _ int) bool {
	return !s.first || every(mibWords, func(i int) bool { return s.private[i] == original(1, i) })
}

func fetchAdd(s *state, n int) {
	flag, peer, total := s.flag, s.peer, int64(0)
	for range n {
		total += shmem.FetchAdd(flag.On(peer), 0, 1)
	}
	s.tally += total
}

func checkFetchAdd(s *state, n int) bool {
	calls := int64(rounds * n)
	return !s.first || s.tally == calls*(calls-1)/2
}

func pingPong(s *state, n int) {
	if s.pe.Rank() > 1 {
		return
	}
	other := s.flag.On(1 - s.pe.Rank())
	for range n {
		s.tally++
		if s.first {
			shmem.Store(other, 0, s.tally)
		}
		shmem.WaitUntil(s.flag, 0, shmem.EQ, s.tally)
		if !s.first {
			shmem.Store(other, 0, s.tally)
		}
	}
}

func checkPingPong(s *state, n int) bool {
	return s.pe.Rank() > 1 || s.flag.Local()[0] == int64(rounds*n)
}

func lockAndUnlock(s *state, n int) {
	for range n {
		s.lock.Lock()
		s.lock.Unlock() //nolint:staticcheck // the lock itself is what is timed
	}
}

// checkLock repeats a round with an increment that only the lock protects.
func checkLock(s *state, n int) bool {
	counter := s.flag.On(0)
	for range n {
		s.lock.Lock()
		counter.Set(0, counter.At(0)+1)
		s.lock.Unlock()
	}
	s.pe.Barrier()
	return counter.At(0) == int64(n*s.pe.Size())
}

func barrier(s *state, n int) {
	for range n {
		s.pe.Barrier()
	}
}

// checkBarrier repeats part of a round with a put that only the barrier delivers in time.
func checkBarrier(s *state, n int) bool {
	ok := true
	for i := range min(n, spreadLen) {
		s.data.On(s.peer).Set(i, 0)
		s.pe.Barrier()
		ok = ok && s.data.Local()[i] == 0
	}
	return ok
}

func sum(s *state, n int) {
	dst, src := s.sums.Local()[:s.words], s.data.Local()[:s.words]
	for range n {
		shmem.Reduce(s.pe.World(), shmem.OpSum, dst, src)
		s.pe.Barrier()
	}
}

func checkSum(s *state, _ int) bool {
	return every(s.words, func(i int) bool {
		want := int64(0)
		for rank := range s.pe.Size() {
			want += original(rank, i)
		}
		return s.sums.Local()[i] == want
	})
}
