package mix

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// A script is a random program: in each round every PE takes some steps of its own, and then all have one meeting.
type script struct {
	layout
	rounds []round
}

type round struct {
	meeting meeting
	seed    uint64
	steps   [][]step // by rank
}

// A step does one kind of thing so many times, with arguments that follow from its seed.
type step struct {
	kind  stepKind
	count int
	seed  uint64
}

type stepKind int

const (
	sendWords stepKind = iota
	sendParcels
	startChains
	askMany
	addCounts
	setAndDelete
	appendToLists
	sendFromWorkers
	addFromWorkers
	askMap
	join
	sendUnderLock
	poll
	nap
	// These wait for a handler on another PE.
	callSome
	getMany
	stepKinds
)

type meeting int

const (
	// These end with every message handled.
	wait meeting = iota
	length
	runTasks
	update
	updateFromItself
	gather
	gatherIntoItself
	saveAndLoad
	renewMailbox
	// These handle some.
	barrier
	allocate
	sortOnWorld
	linesOnWorld
	collectOnWorld
	// A PE in these need not handle any, so no step before them may wait for a handler.
	sortOnTeam
	linesOnTeam
	collectOnTeam
	syncOnTeam
	passToken
	callPastWaiters
	meetings
)

func (m meeting) handlesAll() bool   { return m < barrier }
func (m meeting) isOfTheWorld() bool { return m < sortOnTeam }

// A machine is what steps, handlers and tasks act on: a real PE, or the model of one.
type machine interface {
	size() int
	sendWord(to int, id uint64)
	sendParcel(to int, id uint64)
	sendChain(to int, n node)
	sendFromWorkers(workers int, f func(worker int, send func(to int, id uint64)))
	addFromWorkers(workers int, f func(worker int, c changer))
	ask(to int, id uint64)
	call(to int, id uint64)
	count(key string)
	changer
	// These take the number of a key of the fixed map, which has half of them. The owner of a joined one looks it up.
	askMap(number uint64)
	join(number uint64)
	appendTo(key int, value uint64)
	get(seed uint64, keys int)
	underLock(f func())
	poll()
	nap(microseconds int)
}

// A changer is a PE, or one of its workers. Each sets and deletes keys of its own.
type changer interface {
	set(key int, value uint64)
	remove(key int)
}

func hash(a, b uint64) uint64 { return rand.NewPCG(a, b).Uint64() }

func randomFor(seed uint64, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(stream)))
}

// upTo makes each order of magnitude equally likely.
func upTo(r *rand.Rand, most int) int {
	for halvings := r.IntN(12); halvings > 0; halvings-- {
		most /= 2
	}
	return r.IntN(most + 2)
}

func newScript(seed uint64) *script {
	r := randomFor(seed, 0)
	s := &script{layout: drawLayout(r, seed)}
	most := 1000
	if !s.Tight && r.IntN(3) == 0 {
		most = 100_000
	}
	for range 11 {
		s.addRound(r, most)
		if r.IntN(4) == 0 {
			s.addSparseRounds(r)
		}
	}
	s.rounds = append(s.rounds, round{meeting: wait, steps: make([][]step, s.Size)})
	return s
}

func (s *script) addRound(r *rand.Rand, most int) {
	m := meeting(r.IntN(int(meetings)))
	if r.IntN(5) == 0 {
		m = runTasks
	}
	kinds := stepKinds
	if !m.isOfTheWorld() {
		kinds = callSome
	}
	steps := make([][]step, s.Size)
	for rank := range steps {
		for range r.IntN(4) {
			steps[rank] = append(steps[rank], step{stepKind(r.IntN(int(kinds))), upTo(r, most), r.Uint64()})
		}
	}
	s.rounds = append(s.rounds, round{m, r.Uint64(), steps})
}

// addSparseRounds has a few frames go to and fro while the PEs come to a Wait one by one. Only then can counts of frames balance by chance.
func (s *script) addSparseRounds(r *rand.Rand) {
	for range 8 {
		steps := make([][]step, s.Size)
		steps[r.IntN(s.Size)] = []step{{startChains, 0, r.Uint64()}}
		late := r.IntN(s.Size)
		steps[late] = append(steps[late], step{poll, r.IntN(20), r.Uint64()})
		s.rounds = append(s.rounds, round{meeting: wait, steps: steps})
	}
}

// keyOf gives keys of each size that the map treats differently.
func keyOf(n uint64) string {
	return strings.Repeat("k", []int{0, 0, 0, 12, 40, 300}[n%6]) + strconv.FormatUint(n, 10)
}

func (s step) take(m machine) {
	r := randomFor(s.seed, 0)
	// Either one PE gets everything, or all get some.
	first, spread := r.IntN(m.size()), []int{1, m.size()}[r.IntN(2)]
	repeat := func(r *rand.Rand, count int, f func(to int, id uint64)) {
		for range count {
			f((first+r.IntN(spread))%m.size(), r.Uint64())
		}
	}
	keys := uint64(1 + upTo(r, 100_000))
	change := func(c changer, r *rand.Rand, worker, workers int) {
		repeat(r, s.count/workers, func(_ int, id uint64) {
			key := int(id%keys)*workers + worker
			if r.IntN(5) == 0 {
				c.remove(key)
			} else {
				c.set(key, id)
			}
		})
	}
	switch s.kind {
	case sendWords:
		repeat(r, s.count, m.sendWord)
	case sendParcels:
		repeat(r, 1+s.count/30, m.sendParcel)
	case startChains:
		repeat(r, 1+s.count/100, func(to int, id uint64) { m.sendChain(to, node{ID: id, Size: 1 + upTo(r, 300) + r.IntN(8)}) })
	case askMany:
		repeat(r, s.count, m.ask)
	case addCounts:
		repeat(r, s.count, func(_ int, id uint64) { m.count(keyOf(id % keys)) })
	case setAndDelete:
		change(m, r, 0, 1)
	case addFromWorkers:
		workers := 1 + r.IntN(mostWorkers)
		m.addFromWorkers(workers, func(worker int, c changer) { change(c, randomFor(s.seed, 1+worker), worker, workers) })
	case askMap:
		repeat(r, s.count/2, func(_ int, id uint64) { m.askMap(id % (2 * fixedKeys)) })
	case join:
		repeat(r, s.count/2, func(_ int, id uint64) { m.join(id % (2 * fixedKeys)) })
	case appendToLists:
		repeat(r, s.count/10, func(_ int, id uint64) { m.appendTo(int(id%keys), id) })
	case sendFromWorkers:
		m.sendFromWorkers(1+r.IntN(mostWorkers), func(worker int, send func(int, uint64)) { repeat(randomFor(s.seed, 1+worker), s.count/2, send) })
	case sendUnderLock:
		m.underLock(func() { repeat(r, s.count, m.sendWord) })
	case poll:
		for range 1 + s.count%20 {
			m.poll()
			m.nap(r.IntN(20))
		}
	case nap:
		m.nap(r.IntN(2000))
	case callSome:
		repeat(r, 1+s.count%8, m.call)
	case getMany:
		m.get(s.seed, s.count)
	}
}

const mostWorkers = 3

// A node is a message or a task that stands for a tree of so many.
type node struct {
	ID   uint64
	Size int
	Load []byte // makes a gift of tasks take several frames
}

// visit does a node's own work, and returns its children.
func (n node) visit(m machine, children []node) []node {
	h := hash(n.ID, 1)
	to := int(h >> 8 % uint64(m.size()))
	m.count(keyOf(h >> 16 % 500))
	switch h % 16 {
	case 0:
		m.sendWord(to, h)
	case 1:
		m.ask(to, h)
	case 2:
		m.appendTo(int(h>>16%50), h)
	case 3:
		m.askMap(h >> 16 % (2 * fixedKeys))
	case 4:
		m.join(h >> 16 % (2 * fixedKeys))
	}
	// A wide tree has much to give away, and a narrow one has PEs run out again and again.
	width := []int{1, 2, 2, 2, 2, 2, 3, 20}[h>>4%8]
	r := randomFor(h, 0)
	for left := n.Size - 1; left > 0; width-- {
		size := left
		if width > 1 {
			size = 1 + r.IntN(min(left, 2*left/width+1))
		}
		children, left = append(children, node{r.Uint64(), size, n.Load}), left-size
	}
	return children
}

// handleChain is the handler of sendChain.
func handleChain(m machine, n node) {
	for _, child := range n.visit(m, nil) {
		m.sendChain(int(child.ID%uint64(m.size())), child)
	}
}

// doTask may wait, which a handler may not.
func doTask(m machine, n node, stack []node) []node {
	switch h := hash(n.ID, 2); {
	case h%64 == 0:
		m.call(int(h>>8%uint64(m.size())), h)
	case h%4 == 1: // so that a gift is still being worked on when later frames come
		m.nap(int(h >> 8 % 100))
	}
	return n.visit(m, stack)
}

// seedTasks leaves most PEs without any.
func (rd round) seedTasks(rank, size int) (tasks []node) {
	r := randomFor(rd.seed, rank)
	if rank != int(rd.seed%uint64(size)) && r.IntN(4) != 0 {
		return nil
	}
	for range 1 + r.IntN(3) {
		tasks = append(tasks, node{r.Uint64(), 1 + r.IntN(300), make([]byte, upTo(r, 2000))})
	}
	return tasks
}

const arrayLength, fileLines, fixedKeys = 997, 300, 200

// numbers returns a PE's indices into the shared array, or the numbers that it sorts.
func (rd round) numbers(rank int) []int {
	r := randomFor(rd.seed, rank)
	numbers := make([]int, upTo(r, 3000))
	for i := range numbers {
		numbers[i] = r.IntN(arrayLength)
	}
	return numbers
}

// mirror is where updateFromItself adds element i, and where gatherIntoItself takes it from.
func mirror(i int) int { return arrayLength - 1 - i }

// colorOf splits the PEs into two teams.
func colorOf(rank int) int { return rank % 2 }

// callers returns the two ends of callPastWaiters.
func (rd round) callers(size int) (from, to int) {
	return int(rd.seed % uint64(size)), int(rd.seed >> 8 % uint64(size))
}
