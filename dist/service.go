package dist

import (
	"cmp"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// A Service carries requests to a function on any PE, and brings its replies back.
type Service[Q, R any] struct {
	pe     *distcore.PE
	asker  *asker[Q, R, *R]
	result R // of a Call
}

func storeReplies[R any](places []*R, replies []R) {
	for i, place := range places {
		*place = replies[i]
	}
}

// NewService returns a service whose requests go to serve, many at a time. That sets replies[i], which
// starts as zero, for each requests[i]. Serve is a handler. NewService is collective.
func NewService[Q, R any](pe *shmem.PE, serve func(from int, requests []Q, replies []R)) (s *Service[Q, R], err error) {
	request, reply := codec.For[Q](), codec.For[R]()
	refusal := cmp.Or(request.Refusal, reply.Refusal, refuseNil(serve == nil, "serve"))
	err = construct(pe, "dist.NewService", request.String()+" and "+reply.String(), refusal, func(e *engine.Engine) {
		s = openService(e, askCall, serve)
	})
	return s, err
}

func openService[Q, R any](e *engine.Engine, call string, serve func(from int, requests []Q, replies []R)) *Service[Q, R] {
	return &Service[Q, R]{pe: e.PE(), asker: openAsker(e, call, serve, storeReplies[R])}
}

// Ask sends a request to PE to, as [Mailbox.Send] does. The reply is stored in *reply by the next [Wait], and is the caller's to keep.
func (s *Service[Q, R]) Ask(to int, q Q, reply *R) {
	a := s.asker
	if uint(to) >= uint(len(a.asked)) || reply == nil {
		s.refuse(a.requests.out.Call, to)
	}
	if s.pe.AnyPostponed() {
		s.pe.RunPostponed() // whose handlers may ask too
	}
	a.expect(to, reply)
	a.requests.Send(to, q)
}

func (s *Service[Q, R]) refuse(call string, to int) {
	s.pe.CheckRank(call, to)
	panic(s.pe.Faultf(call, "reply is nil"))
}

// Call sends a request at once, and waits for its reply. Handlers run meanwhile. [Service.Ask] is far quicker for many requests.
func (s *Service[Q, R]) Call(to int, q Q) R {
	const call = "dist.Call"
	out := s.asker.requests.out
	s.pe.RunPostponed()
	out.CheckLive(call)
	s.pe.RefuseInHandler(call)
	if uint(to) >= uint(len(s.asker.asked)) {
		s.refuse(call, to)
	}
	p := &s.asker.asked[to]
	earlier := p.filled + len(p.places) - p.first
	s.Ask(to, q, &s.result)
	out.SendNow(call, to)
	out.Engine().Await(call, true, func() bool { return p.filled > earlier }, func() string { return describeReply(to) })
	var zero R
	result := s.result
	s.result = zero
	return result
}

// Free ends the service. It is collective, and starts with [Wait]. Like [shmem.Array.Free], it may be deferred.
func (s *Service[Q, R]) Free() {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	engine.Free(panicked, nil, s.asker.boxes()...)
}
