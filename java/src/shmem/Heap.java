package shmem;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The calls that are collective over the whole job: allocating, freeing, and the barrier. */
final class Heap {
    private static final long MAX_ALIGNMENT = 1 << 30;

    /** Blocks that were closed, and wait to be freed. Every PE closes the same ones in the same order. */
    private static final Queue<Block> CLOSED = new ConcurrentLinkedQueue<>();

    private Heap() {}

    static Block allocate(String method, long size) throws ShMemException {
        return allocate(method, size, C.shmem_malloc, atLeastOne(size), 0);
    }

    static Block allocateZeroed(String method, long size) throws ShMemException {
        return allocate(method, size, C.shmem_calloc, 1, atLeastOne(size));
    }

    static Block allocateAligned(String method, long alignment, long size) throws ShMemException {
        if (alignment < 1 || alignment > MAX_ALIGNMENT || Long.bitCount(alignment) != 1) {
            throw Misuse.argument(method, "the alignment %d is not a power of two up to %d", alignment, MAX_ALIGNMENT);
        }
        return allocate(method, size, C.shmem_align, alignment, atLeastOne(size));
    }

    private static Block allocate(String method, long size, int function, long a, long b) throws ShMemException {
        Misuse.nonNegative(method, "size", size);
        Gate gate = enter(method);
        try {
            return blockAt(method, Library.call(method, function, Library.NO_PE, a, b, 0), size);
        } finally {
            gate.leave();
        }
    }

    static Block resize(String method, Block old, long size) throws ShMemException {
        Misuse.nonNegative(method, "size", size);
        Gate gate = enter(method);
        try {
            old.withdraw(method);
            long address = Library.call(method, C.shmem_realloc, Library.NO_PE, old.address, atLeastOne(size), 0);
            if (address == 0) {
                old.reinstate();
            } else {
                old.emptyViews();
            }
            return blockAt(method, address, size);
        } finally {
            gate.leave();
        }
    }

    static void free(String method, Block block) {
        Gate gate = enter(method);
        try {
            block.withdraw(method);
            block.emptyViews();
            release(method, block);
        } finally {
            gate.leave();
        }
    }

    /**
     * Leaves the freeing to the next call here. A close that waited for the other PEs would hang,
     * or hide the exception, when it runs because this PE alone has thrown.
     */
    static void close(Block block) {
        synchronized (block) {
            if (block.isLive()) {
                block.withdraw("close");
                block.emptyViews();
                CLOSED.add(block);
            }
        }
    }

    static void barrier(String method) {
        Gate gate = enter(method);
        try {
            Library.call(method, C.shmem_barrier_all);
        } finally {
            gate.leave();
        }
    }

    private static Gate enter(String method) {
        Gate gate = Team.world(method).gate;
        gate.enter(method);
        for (Block block; (block = CLOSED.poll()) != null; ) {
            release("close", block);
        }
        return gate;
    }

    private static void release(String method, Block block) {
        Library.call(method, C.shmem_free, Library.NO_PE, block.address, 0, 0);
    }

    /** C has no empty blocks. */
    private static long atLeastOne(long size) {
        return Math.max(size, 1);
    }

    private static Block blockAt(String method, long address, long size) throws ShMemException {
        if (address == 0) {
            throw new ShMemException(Job.describe(method, "not enough symmetric memory for " + size + " bytes"));
        }
        return new Block(address, size);
    }
}
