package mix

import (
	"hash/crc64"
	"slices"
)

// A tally stands for a collection in which order does not matter.
type tally struct {
	Count  int
	Digest uint64
}

func (t *tally) add(a, b uint64) { t.Count, t.Digest = t.Count+1, t.Digest+hash(a, b) }

var crcTable = crc64.MakeTable(crc64.ISO)

func hashOfText(s string) uint64 { return crc64.Checksum([]byte(s), crcTable) }

// A state is what one PE has, whenever all messages have been handled.
type state struct{ Handled, Counts, Latest, Lists tally }

// A privateKey is one that only its PE changes, so that its last value is known.
type privateKey struct {
	Rank int
	Key  float64
}

// An outcome is what must hold after a round.
type outcome struct {
	states []state // by rank, if the meeting handles all
	keys   int     // of the counts
	array  []int
}

// A model runs a script on one goroutine, and handles each message as it is sent.
type model struct {
	owners
	rank    int // whose steps it is taking
	handled []tally
	counts  map[string]int
	latest  map[privateKey]uint64
	lists   map[int][]uint64
	array   []int
}

// owners stands for dist.Owner.
type owners struct {
	ofCount  func(string) int
	ofLatest func(privateKey) int
	ofList   func(int) int
}

func (s *script) predict(o owners) (outcomes []outcome) {
	m := &model{owners: o, handled: make([]tally, s.Size), counts: map[string]int{}, latest: map[privateKey]uint64{}, lists: map[int][]uint64{}, array: make([]int, arrayLength)}
	for _, rd := range s.rounds {
		for m.rank = range s.Size {
			for _, step := range rd.steps[m.rank] {
				step.take(m)
			}
		}
		m.meet(rd)
		next := outcome{keys: len(m.counts), array: slices.Clone(m.array)}
		if rd.meeting.handlesAll() {
			next.states = m.states()
		}
		outcomes = append(outcomes, next)
	}
	return outcomes
}

func (m *model) meet(rd round) {
	switch rd.meeting {
	case runTasks:
		for rank := range m.size() {
			for stack := rd.seedTasks(rank, m.size()); len(stack) > 0; {
				stack = doTask(m, stack[len(stack)-1], stack[:len(stack)-1])
			}
		}
	case update:
		for rank := range m.size() {
			for k, i := range rd.numbers(rank) {
				m.array[i] += k
			}
		}
	case updateFromItself:
		for i, v := range slices.Clone(m.array) {
			m.array[mirror(i)] += v
		}
	case gatherIntoItself:
		slices.Reverse(m.array)
	case linesOnWorld:
		m.countLines(1)
	case linesOnTeam:
		m.countLines(min(m.size(), 2))
	case callPastWaiters:
		_, to := rd.callers(m.size())
		m.call(to, rd.seed)
	}
}

func (m *model) countLines(teams int) {
	for i := range teams * fileLines {
		m.count(keyOf(uint64(i % fileLines)))
	}
}

func (m *model) states() []state {
	states := make([]state, m.size())
	for rank := range states {
		states[rank].Handled = m.handled[rank]
	}
	for key, n := range m.counts {
		states[m.ofCount(key)].addCount(key, n)
	}
	for key, v := range m.latest {
		states[m.ofLatest(key)].addLatest(key, v)
	}
	for key, list := range m.lists {
		states[m.ofList(key)].addList(key, list)
	}
	return states
}

func (s *state) addCount(key string, n int) { s.Counts.add(hashOfText(key), uint64(n)) }
func (s *state) addLatest(key privateKey, v uint64) {
	s.Latest.add(uint64(key.Rank<<32|int(key.Key)), v)
}

func (s *state) addList(key int, list []uint64) {
	for _, v := range list {
		s.Lists.add(uint64(key), v)
	}
}

func (m *model) size() int                      { return len(m.handled) }
func (m *model) sendWord(to int, id uint64)     { m.handled[to].add(id, 0) }
func (m *model) sendParcel(to int, id uint64)   { m.sendWord(to, id) }
func (m *model) ask(to int, id uint64)          { m.sendWord(to, id) }
func (m *model) call(to int, id uint64)         { m.sendWord(to, id) }
func (m *model) count(key string)               { m.counts[key]++ }
func (m *model) set(key int, value uint64)      { m.latest[privateKey{m.rank, float64(key)}] = value }
func (m *model) remove(key int)                 { delete(m.latest, privateKey{m.rank, float64(key)}) }
func (m *model) appendTo(key int, value uint64) { m.lists[key] = append(m.lists[key], value) }
func (m *model) underLock(f func())             { f() }
func (*model) get(uint64, int)                  {}
func (*model) askMap(uint64)                    {}
func (*model) poll()                            {}
func (*model) nap(int)                          {}

func (m *model) sendChain(to int, n node) {
	m.sendWord(to, n.ID)
	handleChain(m, n)
}

func (m *model) join(number uint64) {
	value, _ := fixedValue(number)
	m.handled[m.ofCount(keyOf(number))].add(number, uint64(value))
}

func fixedValue(number uint64) (value int, found bool) {
	if number >= fixedKeys {
		return 0, false
	}
	return int(number), true
}

func (m *model) addFromWorkers(workers int, f func(int, changer)) {
	for worker := range workers {
		f(worker, m)
	}
}

func (m *model) sendFromWorkers(workers int, f func(int, func(int, uint64))) {
	for worker := range workers {
		f(worker, m.sendWord)
	}
}
