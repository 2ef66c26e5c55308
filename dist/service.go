package dist

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// A Service carries requests to a function on any PE, and brings its replies back.
type Service[Q, R any] struct {
	pe       *distcore.PE
	requests Sender[Q]
	replies  Sender[R]
	asked    []pending[R] // by PE
	result   R            // of a Call
}

// pending lists where one PE's replies go. They come in order, so none needs a tag.
type pending[R any] struct {
	places []*R
	first  int
	filled int // in all
}

func (p *pending[R]) isEmpty() bool { return len(p.places) == 0 }

func (p *pending[R]) fill(replies []R) {
	for i, place := range p.places[p.first:][:len(replies)] {
		*place = replies[i]
	}
	p.filled += len(replies)
	if p.first += len(replies); 2*p.first >= len(p.places) {
		left := copy(p.places, p.places[p.first:])
		clear(p.places[left:])
		p.places, p.first = p.places[:left], 0
	}
}

// NewService returns a service whose requests go to serve, many at a time. That sets replies[i], which
// starts as zero, for each requests[i]. Serve is a handler. NewService is collective.
func NewService[Q, R any](pe *shmem.PE, serve func(from int, requests []Q, replies []R)) (s *Service[Q, R], err error) {
	request, reply := codec.For[Q](), codec.For[R]()
	refusal := cmp.Or(request.Refusal, reply.Refusal, refuseNil(serve == nil, "serve"))
	err = construct(pe, "dist.NewService", request.String()+" and "+reply.String(), refusal, func(e *engine.Engine) {
		s = openService(e, "dist.Ask", serve)
	})
	return s, err
}

func openService[Q, R any](e *engine.Engine, call string, serve func(from int, requests []Q, replies []R)) *Service[Q, R] {
	s := &Service[Q, R]{pe: e.PE(), asked: make([]pending[R], e.PE().Size())}
	var room []R
	s.requests.init(e.Open(&engine.Box{Call: call, Answers: true, Handle: receiver(false, func(from int, requests []Q) {
		for some := range slices.Chunk(requests, s.requests.out.Most) {
			room = slices.Grow(room, len(some))
			replies := room[:len(some):len(some)]
			serve(from, some, replies)
			s.replies.gather(from, replies)
			clear(replies)
		}
		s.replies.out.SendNow(call, from)
	})}))
	s.replies.init(e.Open(&engine.Box{Call: call, Handle: receiver(true, func(from int, replies []R) { s.asked[from].fill(replies) })}))
	s.requests.out.Most = max(s.replies.out.BatchSize()/strideOf[R](), 1)
	return s
}

// Ask sends a request to PE to, as [Mailbox.Send] does. The reply is stored in *reply by the next [Wait], and is the caller's to keep.
func (s *Service[Q, R]) Ask(to int, q Q, reply *R) {
	if uint(to) >= uint(len(s.asked)) || reply == nil {
		s.refuse(s.requests.out.Call, to)
	}
	if s.pe.AnyPostponed() {
		s.pe.RunPostponed() // whose handlers may ask too
	}
	p := &s.asked[to]
	p.places = append(p.places, reply)
	s.requests.Send(to, q)
}

func (s *Service[Q, R]) refuse(call string, to int) {
	s.pe.CheckRank(call, to)
	panic(s.pe.Faultf(call, "reply is nil"))
}

// Call sends a request at once, and waits for its reply. Handlers run meanwhile. [Service.Ask] is far quicker for many requests.
func (s *Service[Q, R]) Call(to int, q Q) R {
	const call = "dist.Call"
	out := s.requests.out
	s.pe.RunPostponed()
	out.CheckLive(call)
	s.pe.RefuseInHandler(call)
	if uint(to) >= uint(len(s.asked)) {
		s.refuse(call, to)
	}
	p := &s.asked[to]
	earlier := p.filled + len(p.places) - p.first
	s.Ask(to, q, &s.result)
	out.SendNow(call, to)
	out.Engine().Await(call, true, func() bool { return p.filled > earlier }, func() string { return describeReply(to) })
	var zero R
	result := s.result
	s.result = zero
	return result
}

func describeReply(from int) string { return fmt.Sprintf("for PE %d to reply", from) }

// awaitReplies waits for all that have been asked for.
func (s *Service[Q, R]) awaitReplies(call string) {
	from := 0
	s.requests.out.Engine().Await(call, true, func() bool {
		for from < len(s.asked) && s.asked[from].isEmpty() {
			from++
		}
		return from == len(s.asked)
	}, func() string { return describeReply(from) })
}

func (s *Service[Q, R]) boxes() []*engine.Box {
	return []*engine.Box{s.requests.out.Box, s.replies.out.Box}
}

// Free ends the service. It is collective, and starts with [Wait]. Like [shmem.Array.Free], it may be deferred.
func (s *Service[Q, R]) Free() {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	engine.Free(panicked, nil, s.boxes()...)
}
