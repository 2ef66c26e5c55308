// Package dist gathers small messages into batches, and runs code on the PE where the data lives.
//
// A [Mailbox] sends values to a handler on another PE, and a [Service] also brings replies back. A [Map] is a hash
// map that spans all PEs. [Update] and [Gather] reach many elements of a shared array at once, and [Tasks] spreads work
// that makes more work. As a team, [Sort] sorts, [Collect] gathers, [Lines], [CSV] and [JSONLines] read
// files, [Create] writes one, and [Save] and [Load] keep checkpoints.
//
// # Messages
//
// A message holds numbers, bools, strings, times, and slices, arrays and structs of these. It may have any
// size, and sending copies it. It is handled once, by the next [Wait] at the latest, and in order for one sender, mailbox and target. To
// finalize with messages left is misuse.
//
// A message that is sent after a collective of the world, such as Wait, is not handled until its target has returned from that collective.
//
// # Handlers
//
// Handlers run one at a time, on the caller's goroutine, inside calls of this package and collectives of the world. Only one goroutine
// of a PE may be in those at a time, so handlers need no locks. Others send through [Mailbox.Parallel], or take turns under one mutex.
//
// A handler may send, ask, add and look up, which then never wait. A collective, [Service.Call], [Map.Get], a lock or a wait there is misuse.
// A handler may keep messages, with their strings and slices, but not the batch itself. If it panics, the job ends.
//
// A PE that computes handles nothing, and senders to it may wait. See [Poll]. One that is blocked in a lock, a
// wait on memory or another team's collective handles nothing either, but keeps what comes, so that no sender waits for it.
//
// # Errors
//
// Constructors are collective over the world, and an error on one PE is returned on all. Misuse panics with a [shmem.Error].
package dist
