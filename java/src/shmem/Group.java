package shmem;

/** A team or an active set, and the collectives on it. Counts are in elements of a width in bytes. */
final class Group {
    /** More elements than any block holds. The sum of one for each PE still fits a long. */
    private static final long BAD_SHARE = 1L << 46;

    final Gate gate;
    final int size;
    /** Set behind the gate. */
    volatile boolean destroyed;

    private final long teamOrStart, logStride, pSync;

    private Group(Gate gate, int size, long teamOrStart, long logStride, long pSync) {
        this.gate = gate;
        this.size = size;
        this.teamOrStart = teamOrStart;
        this.logStride = logStride;
        this.pSync = pSync;
    }

    static Group team(long handle, int size) {
        return new Group(new Gate(), size, handle, 0, 0);
    }

    static Group activeSet(String method, int start, int logStride, int size, Location pSync) {
        long address = pSync.symmetric(method, 0, 0, 1);
        int shift = size == 1 ? 0 : logStride;
        if (start < 0 || shift < 0 || shift > 30 || size < 1 || start + (size - 1L << shift) >= Job.size) {
            throw Misuse.argument(method, "the active set (start %d, log stride %d, size %d) is outside a job of %d PEs",
                    start, logStride, size, Job.size);
        }
        int distance = Job.rank - start;
        if (distance < 0 || distance % (1 << shift) != 0 || distance >> shift >= size) {
            throw Misuse.argument(method, "this PE is not in the active set (start %d, log stride %d, size %d)", start, logStride, size);
        }
        return new Group(pSync.block.gates().computeIfAbsent(pSync.offset, offset -> new Gate()), size, start, shift, address);
    }

    void requireLive(String method) {
        if (destroyed) {
            throw Misuse.state(method, "the team was destroyed");
        }
    }

    /** Must be followed by gate.leave. */
    void enter(String method) {
        gate.enter(method);
        if (destroyed) {
            gate.leave();
            requireLive(method);
        }
    }

    /** Calls a collective, from behind the gate. The generated dispatch expects this order. */
    long call(String method, int function, long dest, long source, long count, long rootOrWork) {
        return Library.call(method, function, Library.NO_PE, dest, source, count, rootOrWork, teamOrStart, logStride, size, pSync);
    }

    void meet(String method, int function) {
        enter(method);
        try {
            call(method, function, 0, 0, 0, 0);
        } finally {
            gate.leave();
        }
    }

    void broadcast(String method, int function, int width, Location target, Location source, long count, int root) {
        if (root < 0 || root >= size) {
            throw Misuse.argument(method, "root %d is outside a group of %d PEs", root, size);
        }
        run(method, function, target, target.symmetric(method, 0, count, width), source, source.symmetric(method, 0, count, width), count, root);
    }

    void reduce(String method, int function, int width, Location target, Location source, long count, Location work) {
        long workAddress = work == null ? 0 : work.symmetric(method, 0, 0, 1);
        run(method, function, target, target.symmetric(method, 0, count, width), source, source.symmetric(method, 0, count, width),
                count, workAddress);
    }

    void fcollect(String method, int function, int width, Location target, Location source, long count) {
        long from = source.symmetric(method, 0, count, width);
        run(method, function, target, target.symmetric(method, 0, count * size, width), source, from, count, 0);
    }

    void alltoall(String method, int function, int width, Location target, Location source, long count) {
        source.symmetric(method, 0, count, width); // so that the product cannot overflow
        long all = count * size;
        run(method, function, target, target.symmetric(method, 0, all, width), source, source.symmetric(method, 0, all, width), count, 0);
    }

    void collect(String method, int function, int width, Location target, Location source, long count) {
        Trace.begin(method, C.TRACE_COLLECTIVE, C.TRACE_NONE, count * width);
        try {
            sumAndCollect(method, function, width, target, source, count);
        } finally {
            Trace.end();
        }
    }

    /** The members add up their shares first, so that all of them throw if one is wrong, or the target too small. */
    private void sumAndCollect(String method, int function, int width, Location target, Location source, long count) {
        target.symmetricBlock(method);
        source.symmetricBlock(method);
        long total = sum(method, source.fits(0, count, width) ? count : BAD_SHARE);
        long from = source.symmetric(method, 0, count, width);
        if (total >= BAD_SHARE) {
            throw Misuse.range(method, "another PE's count is outside its source");
        }
        run(method, function, target, target.symmetric(method, 0, total, width), source, from, count, 0);
    }

    private long sum(String method, long value) {
        long word = Tally.take(method);
        try {
            Words.storeLong(word, value);
            enter(method);
            try {
                call(method, pSync == 0 ? C.shmem_long_sum_reduce : C.shmem_long_sum_to_all, word, word, 1, 0);
            } finally {
                gate.leave();
            }
            return Words.loadLong(word);
        } finally {
            Tally.give(word);
        }
    }

    private void run(String method, int function, Location target, long to, Location source, long from, long count, long rootOrWork) {
        enter(method);
        try {
            target.block.pin(method);
            try {
                source.block.pin(method);
                try {
                    call(method, function, to, from, count, rootOrWork);
                } finally {
                    source.block.unpin();
                }
            } finally {
                target.block.unpin();
            }
        } finally {
            gate.leave();
        }
    }
}
