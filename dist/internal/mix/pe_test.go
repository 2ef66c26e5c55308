package mix

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// check ends the job unless got is deeply equal to want.
func check[T any](what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		panic(fmt.Sprintf("%s: got %.300s, want %.300s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want)))
	}
}

// A word carries what is needed to check when it is handled.
type word struct {
	ID            uint64
	Stream        int32 // of one goroutine's sends
	Number, Phase int32
}

// A parcel follows from its ID, and may be larger than a ring.
type parcel struct {
	ID   uint64
	Name string
	Data []uint32
	Tags [][]string
	When time.Time
}

func parcelOf(id uint64, largest int) parcel {
	size := int(id >> 8 % 10)
	if id%64 == 0 {
		size = int(id >> 8 % uint64(largest))
	}
	name := strings.Repeat("n", int(id>>32%40))
	tags := slices.Repeat([][]string{{name, "tag"}, nil}, int(id>>40%3))
	return parcel{id, name, slices.Repeat([]uint32{uint32(id)}, size), tags, time.Unix(0, int64(id)).UTC()}
}

// A stream counts the words of one goroutine and mailbox, for each PE.
type stream struct{ sent, handled []int32 }

// A player is a real PE that follows a script.
type player struct {
	*script
	pe     *shmem.PE
	folder string

	words, fromWorkers *dist.Mailbox[word]
	parcels            *dist.Mailbox[parcel]
	chains             *dist.Mailbox[node]
	joins              *dist.Mailbox[uint64]
	service            *dist.Service[uint64, parcel]
	counts, fixed      *dist.Map[string, int]
	latest             *dist.Map[privateKey, uint64]
	lists              *dist.Map[int, []uint64]
	array              *upc.Array[int]
	flags              *shmem.Array[int] // one for each round
	lock               *shmem.Lock
	team               *shmem.Team

	handled     tally
	streams     [1 + mostWorkers]stream
	phase       int32 // how many meetings of the world it has returned from
	inHandler   bool
	isDeaf      bool // it is in a call in which no handler may run
	keptParcels []parcel
	asked       []question
	askedOfMap  []*answer
}

type question struct {
	id    uint64
	reply *parcel
}

type answer struct {
	number uint64
	value  int
	found  bool
}

func (a answer) check(call string) {
	if value, found := fixedValue(a.number); a.value != value || a.found != found {
		panic(fmt.Sprintf("%s gave %+v", call, a))
	}
}

func newPlayer(s *script, pe *shmem.PE, folder string) *player {
	p := &player{script: s, pe: pe, folder: folder}
	for i := range p.streams {
		p.streams[i] = stream{make([]int32, pe.Size()), make([]int32, pe.Size())}
	}
	sum := func(a, b int) int { return a + b }
	p.words = must.Get(dist.NewMailbox(pe, handler(p, p.handleWord)))
	p.fromWorkers = must.Get(dist.NewMailbox(pe, handler(p, p.handleWord)))
	p.parcels = must.Get(dist.NewMailbox(pe, handler(p, func(_ int, v parcel) {
		p.handled.add(v.ID, 0)
		p.keptParcels = append(p.keptParcels, v)
	})))
	p.chains = must.Get(dist.NewMailbox(pe, handler(p, func(_ int, n node) {
		p.handled.add(n.ID, 0)
		handleChain(p, n)
	})))
	p.joins = must.Get(dist.NewMailbox(pe, handler(p, func(_ int, number uint64) {
		value, found := p.fixed.Lookup(keyOf(number))
		answer{number, value, found}.check("Lookup")
		p.handled.add(number, uint64(value))
	})))
	serve := handler(p, func(_ int, id uint64) { p.handled.add(id, 0) })
	p.service = must.Get(dist.NewService(pe, func(from int, ids []uint64, replies []parcel) {
		serve(from, ids)
		for i, id := range ids {
			replies[i] = replyTo(id)
		}
	}))
	p.counts, p.fixed = must.Get(dist.NewMap[string](pe, sum)), must.Get(dist.NewMap[string](pe, sum))
	p.latest = must.Get(dist.NewMap[privateKey, uint64](pe, nil))
	p.lists = must.Get(dist.NewMap[int](pe, func(a, b []uint64) []uint64 { return append(a, b...) }))
	p.array = must.Get(upc.Alloc[int](pe, arrayLength, int(s.Seed%4)))
	p.flags, p.lock = must.Get(shmem.Alloc[int](pe, len(s.rounds))), must.Get(shmem.NewLock(pe))
	p.team = must.Get(pe.World().Split(colorOf(pe.Rank()), -pe.Rank()))
	for key := pe.Rank(); key < fixedKeys; key += pe.Size() {
		p.fixed.Add(keyOf(uint64(key)), key)
	}
	dist.Wait(pe)
	return p
}

func replyTo(id uint64) parcel { return parcelOf(id, 100) }

// handler checks that a handler runs only where it may.
func handler[T any](p *player, handle func(from int, v T)) func(int, []T) {
	return func(from int, batch []T) {
		check("a handler runs in another, or in a call that runs none", p.inHandler || p.isDeaf, false)
		p.inHandler = true
		for _, v := range batch {
			handle(from, v)
		}
		p.inHandler = false
	}
}

func (p *player) deafly(f func()) {
	p.isDeaf = true
	f()
	p.isDeaf = false
}

func (p *player) wordFor(stream, to int, id uint64) word {
	sent := &p.streams[stream].sent[to]
	*sent++
	return word{id, int32(stream), *sent, p.phase}
}

func (p *player) handleWord(from int, w word) {
	handled := &p.streams[w.Stream].handled[from]
	*handled++
	if w.Number != *handled || w.Phase > p.phase {
		panic(fmt.Sprintf("word %d of phase %d from PE %d came as word %d in phase %d", w.Number, w.Phase, from, *handled, p.phase))
	}
	p.handled.add(w.ID, 0)
}

func (p *player) largestParcel() int {
	if p.Tight {
		return 2000
	}
	return 200_000
}

func (p *player) size() int                      { return p.pe.Size() }
func (p *player) sendWord(to int, id uint64)     { p.words.Send(to, p.wordFor(0, to, id)) }
func (p *player) sendParcel(to int, id uint64)   { p.parcels.Send(to, parcelOf(id, p.largestParcel())) }
func (p *player) sendChain(to int, n node)       { p.chains.Send(to, n) }
func (p *player) call(to int, id uint64)         { check("reply", p.service.Call(to, id), replyTo(id)) }
func (p *player) count(key string)               { p.counts.Add(key, 1) }
func (p *player) set(key int, value uint64)      { p.changer(p.latest).set(key, value) }
func (p *player) remove(key int)                 { p.changer(p.latest).remove(key) }
func (p *player) appendTo(key int, value uint64) { p.lists.Add(key, []uint64{value}) }
func (p *player) poll()                          { dist.Poll(p.pe) }

// nap is finer than Go's timers, which round up to a millisecond.
func (*player) nap(microseconds int) {
	sys.Sleep(new(atomic.Uint32), 0, time.Duration(microseconds)*time.Microsecond)
}

func (p *player) ask(to int, id uint64) {
	q := question{id, new(parcel)}
	p.asked = append(p.asked, q)
	p.service.Ask(to, id, q.reply)
}

func (p *player) sendFromWorkers(workers int, f func(int, func(int, uint64))) {
	p.fromWorkers.Parallel(workers, func(worker int, s *dist.Sender[word]) {
		f(worker, func(to int, id uint64) { s.Send(to, p.wordFor(1+worker, to, id)) })
	})
}

// An adder is the map of latest values, or a worker's Adder for it.
type adder interface {
	Add(privateKey, uint64)
	Delete(privateKey)
}

type mapChanger struct {
	adder
	rank int
}

func (p *player) changer(a adder) changer { return mapChanger{a, p.pe.Rank()} }

func (c mapChanger) set(key int, value uint64) { c.Add(privateKey{c.rank, float64(key)}, value) }

// remove spells key 0 as -0.
func (c mapChanger) remove(key int) { c.Delete(privateKey{c.rank, -float64(-key)}) }

func (p *player) addFromWorkers(workers int, f func(int, changer)) {
	p.latest.Parallel(workers, func(worker int, a *dist.Adder[privateKey, uint64]) { f(worker, p.changer(a)) })
}

func (p *player) join(number uint64) { p.joins.Send(dist.Owner(p.pe, keyOf(number)), number) }

func (p *player) askMap(number uint64) {
	a := &answer{number, -1, number%2 == 0}
	p.askedOfMap = append(p.askedOfMap, a)
	p.fixed.Ask(keyOf(number), &a.value, &a.found)
}

func (p *player) underLock(f func()) {
	p.deafly(p.lock.Lock)
	f()
	p.deafly(p.lock.Unlock)
}

// get asks for as many keys that are missing as for others.
func (p *player) get(seed uint64, count int) {
	keys, values, found := make([]string, count), make([]int, count), make([]bool, count)
	numberOf := func(i int) uint64 { return hash(seed, uint64(i)) % (2 * fixedKeys) }
	for i := range keys {
		keys[i] = keyOf(numberOf(i))
	}
	p.fixed.Get(keys, values, found)
	for i := range keys {
		answer{numberOf(i), values[i], found[i]}.check("Get")
	}
}

// checkState follows a meeting that handles all.
func (p *player) checkState(want state) {
	got := state{Handled: p.handled}
	for key, n := range p.counts.Local() {
		got.addCount(key, n)
	}
	for key, v := range p.latest.Local() {
		got.addLatest(key, v)
		if found, _ := p.latest.Lookup(key); found != v {
			check("Lookup", found, v)
		}
	}
	for key, list := range p.lists.Local() {
		got.addList(key, list)
	}
	check("state", got, want)
	for _, q := range p.asked {
		check("reply", *q.reply, replyTo(q.id))
	}
	for _, a := range p.askedOfMap {
		a.check("Ask")
	}
	for _, v := range p.keptParcels {
		if want := parcelOf(v.ID, p.largestParcel()); v.Name != want.Name || !slices.Equal(v.Data, want.Data) || !reflect.DeepEqual(v.Tags, want.Tags) || !v.When.Equal(want.When) {
			check("kept parcel", v, want)
		}
	}
	p.asked, p.askedOfMap, p.keptParcels = nil, nil, nil
}
