package dist

import (
	"fmt"
	"slices"

	"github.com/farside/farside/dist/internal/engine"
)

const askCall = "dist.Ask"

// An asker is the two boxes of a service. A P says where a reply goes.
type asker[Q, R, P any] struct {
	requests Sender[Q]
	replies  Sender[R]
	asked    []pending[P] // by PE
}

// pending lists where one PE's replies go. They come in order, so none needs a tag.
type pending[P any] struct {
	places []P
	first  int
	filled int // in all
}

func (p *pending[P]) isEmpty() bool { return len(p.places) == 0 }

func (p *pending[P]) drop(n int) {
	p.filled += n
	if p.first += n; 2*p.first >= len(p.places) {
		left := copy(p.places, p.places[p.first:])
		clear(p.places[left:])
		p.places, p.first = p.places[:left], 0
	}
}

func openAsker[Q, R, P any](e *engine.Engine, call string, serve func(from int, requests []Q, replies []R), store func([]P, []R)) *asker[Q, R, P] {
	a := &asker[Q, R, P]{asked: make([]pending[P], e.PE().Size())}
	var room []R
	a.requests.init(e.Open(&engine.Box{Call: call, Answers: true, Handle: receiver(false, func(from int, requests []Q) {
		for some := range slices.Chunk(requests, a.requests.out.Most) {
			room = slices.Grow(room, len(some))
			replies := room[:len(some):len(some)]
			serve(from, some, replies)
			a.replies.gather(from, replies)
			clear(replies)
		}
		a.replies.out.SendNow(call, from)
	})}))
	a.replies.init(e.Open(&engine.Box{Call: call, Handle: receiver(true, func(from int, replies []R) {
		p := &a.asked[from]
		store(p.places[p.first:][:len(replies)], replies)
		p.drop(len(replies))
	})}))
	a.requests.out.Most = max(a.replies.out.BatchSize()/strideOf[R](), 1)
	return a
}

// expect comes just before a request is sent. No handler may run between them.
func (a *asker[Q, R, P]) expect(from int, place P) {
	p := &a.asked[from]
	p.places = append(p.places, place)
}

func describeReply(from int) string { return fmt.Sprintf("for PE %d to reply", from) }

// awaitReplies waits for all that have been asked for.
func (a *asker[Q, R, P]) awaitReplies(call string) {
	from := 0
	a.requests.out.Engine().Await(call, true, func() bool {
		for from < len(a.asked) && a.asked[from].isEmpty() {
			from++
		}
		return from == len(a.asked)
	}, func() string { return describeReply(from) })
}

func (a *asker[Q, R, P]) boxes() []*engine.Box {
	return []*engine.Box{a.requests.out.Box, a.replies.out.Box}
}
