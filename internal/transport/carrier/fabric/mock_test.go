package fabric

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
)

// A mockFabric does the worst that a Provider may: it delays and shuffles messages and transfers, and spoils what it has lent.
type mockFabric struct {
	sync.Mutex
	random    *rand.Rand
	providers []*mockProvider
	regions   []*mockRegion
}

type mockProvider struct {
	fabric       *mockFabric
	traits       Traits
	number       byte
	inbox        []mockMessage
	lent         [][]byte
	transfers    []mockTransfer
	registered   int // bytes
	refusesToPin bool
}

type (
	mockEndpoint struct {
		from, to   *mockProvider
		pending    int
		unfinished uint
		err        error
	}
	mockMessage struct {
		from  *mockEndpoint
		bytes []byte
	}
	mockTransfer struct {
		from *mockEndpoint
		Transfer
	}
	mockRegion struct {
		owner  *mockProvider
		number int
		memory []byte // nil once it is closed
	}
	mockKey struct{ region *mockRegion }
)

func newMockFabric(seed uint64) *mockFabric {
	return &mockFabric{random: rand.New(rand.NewPCG(seed, 0))}
}

func (f *mockFabric) add(pins bool) *mockProvider {
	p := &mockProvider{fabric: f, number: byte(len(f.providers)), traits: Traits{Name: "Mock", FD: -1, MaxBody: 3000, OneSided: true, Pins: pins}}
	f.providers = append(f.providers, p)
	return p
}

func (f *mockFabric) lock() (unlock func()) {
	f.Lock()
	return f.Unlock
}

func takeAny[T any](random *rand.Rand, list *[]T) T {
	i := random.IntN(len(*list))
	taken := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return taken
}

func (p *mockProvider) Traits() Traits  { return p.traits }
func (p *mockProvider) Address() []byte { return []byte{p.number} }
func (p *mockProvider) Err() error      { return nil }
func (p *mockProvider) Arm() bool       { return true }
func (p *mockProvider) Close(bool)      {}

func (p *mockProvider) Connect(address []byte) (Endpoint, error) {
	return &mockEndpoint{from: p, to: p.fabric.providers[address[0]]}, nil
}

func (p *mockProvider) Poll(int) (messages [][]byte, moved bool) {
	defer p.fabric.lock()()
	random := p.fabric.random
	for _, message := range p.lent {
		clear(message)
	}
	p.lent, moved = nil, len(p.inbox)+len(p.transfers) > 0
	for range random.IntN(len(p.inbox) + 1) {
		m := takeAny(random, &p.inbox)
		m.from.pending--
		p.lent = append(p.lent, m.bytes)
	}
	for range random.IntN(len(p.transfers) + 1) {
		takeAny(random, &p.transfers).finish()
	}
	return p.lent, moved
}

func (t mockTransfer) finish() {
	remote := t.Key.(mockKey).region.memory
	switch {
	case remote == nil || t.from.from.traits.Pins && t.Region == nil:
		t.from.err = errors.New("Mock: memory is not registered")
		return
	case t.IsPut:
		copy(remote[t.Offset:][:len(t.Local)], t.Local)
	default:
		copy(t.Local, remote[t.Offset:][:len(t.Local)])
	}
	t.from.unfinished &^= 1 << t.Slot
}

func (p *mockProvider) Register(memory []byte, _ bool) (Region, error) {
	defer p.fabric.lock()()
	if p.refusesToPin {
		return nil, errors.New("Mock: cannot pin")
	}
	r := &mockRegion{p, len(p.fabric.regions), memory}
	p.fabric.regions, p.registered = append(p.fabric.regions, r), p.registered+len(memory)
	return r, nil
}

func (r *mockRegion) Key() []byte { return binary.LittleEndian.AppendUint32(nil, uint32(r.number)) }

func (r *mockRegion) Close() {
	defer r.owner.fabric.lock()()
	r.owner.registered -= len(r.memory)
	r.memory = nil
}

func (mockKey) Close() {}

func (e *mockEndpoint) Send(head *[HeadSize]byte, body []byte) {
	defer e.from.fabric.lock()()
	e.pending++
	e.to.inbox = append(e.to.inbox, mockMessage{e, slices.Concat(head[:], body)})
}

func (e *mockEndpoint) Import(key []byte) (Key, error) {
	defer e.from.fabric.lock()()
	return mockKey{e.from.fabric.regions[binary.LittleEndian.Uint32(key)]}, nil
}

func (e *mockEndpoint) Start(t Transfer) {
	e.unfinished |= 1 << t.Slot
	e.from.transfers = append(e.from.transfers, mockTransfer{e, t})
}

func (e *mockEndpoint) Pending() int {
	defer e.from.fabric.lock()()
	const roomAtPeer = 4
	return max(e.pending-roomAtPeer, 0)
}

func (e *mockEndpoint) Unfinished() uint { return e.unfinished }
func (e *mockEndpoint) Err() error       { return e.err }
func (e *mockEndpoint) Close()           {}
