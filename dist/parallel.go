package dist

import "github.com/farside/farside/dist/internal/engine"

// parallel calls f in so many goroutines, each with a writer of its own for a box, and runs handlers until all have returned.
func parallel(box *engine.Box, workers int, f func(worker int, out *engine.Writer)) {
	const call = "dist.Parallel"
	e := box.Engine()
	pe := e.PE()
	box.CheckLive(call)
	pe.RefuseInHandler(call)
	if workers < 1 {
		panic(pe.Faultf(call, "the number of workers, %d, is not positive", workers))
	}
	e.Poll(call) // so that earlier messages go first
	// A worker's last batch is nil.
	batches, gone := make(chan *engine.Batch, workers), make(chan struct{})
	defer close(gone)
	handOver := func(b *engine.Batch) {
		select {
		case batches <- b:
			pe.Ring()
		case <-gone:
		}
	}
	for worker := range workers {
		go func() {
			defer handOver(nil)
			pe.Run(func() {
				out := box.NewWriter(handOver)
				defer out.Close()
				f(worker, out)
			})
		}()
	}
	for left := workers; left > 0; {
		e.Await(call, false, func() bool { return len(batches) > 0 }, func() string { return "for its workers" })
		if b := <-batches; b == nil {
			left--
		} else {
			e.Dispatch(call, b)
		}
	}
}
