// Package shmem lets the processes of a job read, write and atomically update
// each other's memory. It is OpenSHMEM 1.6 for Go.
//
// A job is several processes, called PEs, that run one program:
//
//	farside run -n 4 ./myprogram
//
// Together the PEs allocate symmetric arrays: each PE owns one copy of the
// array, and can reach every other copy. Such an access is one-sided, as the
// copy's owner takes no part. Other calls are collective: all PEs, or all
// members of a [Team], must make them in the same order.
//
// # Ten calls to start from
//
//  1. [Main] runs your function on every PE.
//  2. [PE.Rank] is the caller's number, counted from 0.
//  3. [PE.Size] is the number of PEs.
//  4. [Alloc] makes a symmetric array. It is collective.
//  5. [Array.Local] is the caller's own copy, as a slice.
//  6. [Array.On] is a view of any PE's copy, called a [Remote].
//  7. [Remote.Put] writes a slice to that copy.
//  8. [Remote.Get] reads a slice from it.
//  9. [FetchAdd] adds to one of its elements atomically.
//  10. [PE.Barrier] waits for all PEs, and completes their writes.
//
// Here every PE writes to PE 0's copy, and with four PEs it prints [0 1 4 9]:
//
//	shmem.Main(func(pe *shmem.PE) error {
//		a, err := shmem.Alloc[int](pe, pe.Size())
//		if err != nil {
//			return err
//		}
//		a.On(0).Put(pe.Rank(), []int{pe.Rank() * pe.Rank()})
//		pe.Barrier()
//		if pe.Rank() == 0 {
//			fmt.Println(a.Local())
//		}
//		return nil
//	})
//
// The sections below group all the other calls.
//
// # The job and its memory
//
//   - Start and end without Main: [Init], [PE.Finalize], [PE.Initialized].
//   - End the whole job from one PE: [PE.Exit].
//   - Name this library: [Name].
//   - Manage an array: [AllocAligned], [Array.Resize], [Array.Free], [Array.Len].
//   - View a part of one: [Array.Slice], [Remote.Slice], [Field].
//   - Ask a view about itself: [Remote.Len], [Remote.Rank].
//
// # Puts and gets
//
// A put writes to a PE's copy, and a get reads from it. A call that ends in NBI
// is non-blocking: leave its buffer or result alone until the next Quiet or Barrier.
//
//   - One element: [Remote.Set], [Remote.At].
//   - Non-blocking: [Remote.PutNBI], [Remote.GetNBI].
//   - Every k-th element: [Remote.PutStrided], [Remote.GetStrided].
//   - Evenly spaced blocks: [Remote.PutBlocks], [Remote.GetBlocks].
//   - Data, and then a flag that says it has arrived: [Remote.PutSignal], [Remote.PutSignalNBI].
//   - A plain slice of a copy on the same host: [Remote.Direct].
//
// # Ordering
//
// A put, or an atomic that returns nothing, may still be in transit when its
// call returns, and a later one may overtake it.
//
//   - Keep later operations behind earlier ones, at each target: [PE.Fence].
//   - Wait until the caller's operations have arrived: [PE.Quiet], [PE.QuietOn].
//   - Order a stream of operations apart from the rest: [PE.NewContext], [Team.NewContext],
//     [Array.OnContext], [Context.Fence], [Context.Quiet], [Context.QuietOn], [Context.Team],
//     [Context.Destroy].
//
// # OpenSHMEM's atomics
//
// These all take integers of 32 or 64 bits. Load, Store and Swap also take floats,
// and Add, Mul, Min and Max, in each of their forms, any integer or float.
// None waits for earlier puts, so call Fence between data and its flag.
//
//   - Read or replace: [Load], [Store], [Swap], [CompareSwap].
//   - Update with no result, which saves a round trip between hosts: [Add], [Inc], [And], [Or], [Xor],
//     [Mul], [Min], [Max].
//   - Update, and return the old value: [FetchAdd], [FetchInc], [FetchAnd], [FetchOr], [FetchXor],
//     [FetchMul], [FetchMin], [FetchMax].
//   - Non-blocking: [LoadNBI], [SwapNBI], [CompareSwapNBI], [FetchAddNBI], [FetchIncNBI],
//     [FetchAndNBI], [FetchOrNBI], [FetchXorNBI].
//
// # Atomics with an access mode
//
// These take bool, and integers and floats of any width, where the operation suits them. Each has a mode
// that says how it is ordered with the caller's other accesses, so it needs no
// Fence. [github.com/farside/farside/access] explains the modes. If in
// doubt choose volatile, the strongest. The three that compare and name no mode are volatile.
// [FetchAdd] and the others of the section above are not: they order nothing.
//
//   - Read: [LoadVolatile], [LoadAcquire], [LoadOpaque], [LoadPlain].
//   - Write: [StoreVolatile], [StoreRelease], [StoreOpaque], [StorePlain].
//   - Swap: [SwapVolatile], [SwapAcquire], [SwapRelease].
//   - Add: [FetchAddVolatile], [FetchAddAcquire], [FetchAddRelease].
//   - Bitwise: [FetchAndVolatile], [FetchAndAcquire], [FetchAndRelease], [FetchOrVolatile],
//     [FetchOrAcquire], [FetchOrRelease], [FetchXorVolatile], [FetchXorAcquire], [FetchXorRelease].
//   - Compare, and report success: [CompareAndSet], [WeakCompareAndSet], [WeakCompareAndSetAcquire],
//     [WeakCompareAndSetRelease], [WeakCompareAndSetPlain].
//   - Compare, and return the old value: [CompareAndExchange], [CompareAndExchangeAcquire],
//     [CompareAndExchangeRelease].
//
// # CompareSwap, CompareAndSet or CompareAndExchange
//
// All three store a new value only if the element holds the expected one.
//
// Use [CompareSwap] for an integer that stands alone, such as the owner of a
// task, or to port OpenSHMEM code. It returns the old value. It is the cheapest
// between hosts, because it does not wait for the caller's earlier puts.
//
// Use [CompareAndSet] if the update publishes data that the caller has put, or
// if the element is a float, a bool or a small integer. It completes the
// earlier puts first, and reports whether it stored.
//
// Use [CompareAndExchange] in the same cases, if you need the value that was
// there, as a loop does for its next try.
//
// # Waits and locks
//
// A wait blocks until elements of the caller's own copy compare with a value as
// asked. A test looks once, and does not block.
//
//   - One element: [WaitUntil], [Test].
//   - All, any one, or some of many: [WaitUntilAll], [WaitUntilAny], [WaitUntilSome], [TestAll],
//     [TestAny], [TestSome].
//   - The same, with a value for each element: [WaitUntilAllVector], [WaitUntilAnyVector],
//     [WaitUntilSomeVector], [TestAllVector], [TestAnyVector], [TestSomeVector].
//   - Until a [context.Context] is done, at the latest: [WaitUntilContext], [WaitUntilAllContext],
//     [WaitUntilAnyContext], [WaitUntilSomeContext], [WaitUntilAllVectorContext],
//     [WaitUntilAnyVectorContext], [WaitUntilSomeVectorContext].
//   - Give those a library's own words in hang reports and traces: [WithLabel].
//   - A lock that all PEs share: [NewLock], [Lock.Lock], [Lock.LockContext], [Lock.TryLock], [Lock.Unlock],
//     [Lock.Free].
//
// # Teams and collectives
//
// A team is an ordered set of PEs. A collective takes a team and ordinary slices.
//
//   - All PEs, or those of the caller's host: [PE.World], [PE.Host].
//   - Make and end teams: [Team.Split], [Team.SplitStrided], [Team.Split2D], [Team.Destroy].
//   - Name the members: [Team.Rank], [Team.Size], [Team.Translate], [Array.OnTeam].
//   - Wait for all members: [Team.Barrier], or [Team.Sync], which completes no puts.
//   - Copy one member's data to all: [Broadcast].
//   - Copy every member's data to all: [Gather], [Collect], [CollectInto], [FixedCollect].
//   - Send each member its own part: [Exchange], [ExchangeInto], [AllToAll], [AllToAllStrided].
//   - Combine the members' data: [ReduceValue], [Reduce], [ReduceFunc], [InclusiveScan], [ExclusiveScan].
//   - Make one member's error every member's: [FirstError].
//   - Start a collective, and compute while it runs: [StartReduce], [StartBarrier], [StartBroadcast],
//     [StartFixedCollect], [StartAllToAll], [Request.Wait], [Request.Test].
//
// # Goroutines
//
// Any number of a PE's goroutines may make calls at once, but only one at a
// time may be in the collectives of one team. Allocation counts as a collective
// of the world team.
//
// # Failure
//
// Misuse panics with an [*Error] that names the PE, the call and the cause. A
// shortage of memory is returned as an error on every PE. When a PE fails, the
// whole job ends. [Main] reports a panic of misuse in one line; on another
// goroutine, or without Main, Go prints its usual stack trace.
package shmem
