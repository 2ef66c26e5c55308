package shmem;

import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** One allocation of symmetric memory. Resizing makes a new one, so that a stale slice can be told. */
final class Block {
    private static final int WITHDRAWN = -1;
    private static final int FEW_VIEWS = 16;
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
    private static final AtomicIntegerFieldUpdater<Block> PINS = AtomicIntegerFieldUpdater.newUpdater(Block.class, "pins");

    final long address, size, firstCopy, stride;
    /** The size, or -1 once the block is withdrawn, so that one comparison tests for both. */
    long reach;
    /**
     * This PE's copy, as far as a buffer can span it, since a test has no time to look up a window.
     * It is NOTHING before the first wait, and once the block is withdrawn.
     */
    ByteBuffer own = NOTHING;
    /** Few blocks need these, so each is made at its first use. */
    private volatile Map<Long, Thread> lockHolders;
    private volatile Map<Long, Gate> gates;
    private List<WeakReference<Buffer>> views;

    /** The number of calls that have handed the block to C, or WITHDRAWN. */
    private volatile int pins;
    /** Is written before pins says WITHDRAWN, and read after. */
    private String withdrawnBy;
    private int pruneViewsAt = FEW_VIEWS;

    Block(long address, long size) {
        this.address = address;
        this.size = size;
        firstCopy = Library.firstCopy(address);
        stride = Library.stride(address);
        reach = size;
        Memory.cover(address, size);
        for (int localRank = 0; localRank < Near.count; localRank++) {
            Memory.cover(firstCopy + localRank * stride, size);
        }
    }

    /** Returns the threads that hold locks here, by offset. */
    Map<Long, Thread> lockHolders() {
        if (lockHolders == null) {
            makeMaps();
        }
        return lockHolders;
    }

    /** Returns the gates of the pSyncs here, by offset. */
    Map<Long, Gate> gates() {
        if (gates == null) {
            makeMaps();
        }
        return gates;
    }

    private synchronized void makeMaps() {
        if (gates == null) {
            lockHolders = new ConcurrentHashMap<>();
            gates = new ConcurrentHashMap<>();
        }
    }

    /** Lets later waits take the fast path. */
    void allowWatching() {
        if (own == NOTHING) {
            makeOwn();
        }
    }

    private synchronized void makeOwn() {
        if (isLive()) {
            ByteBuffer view = Memory.view(address, (int) Math.min(size, Integer.MAX_VALUE));
            VarHandle.releaseFence(); // other threads read own with no lock
            own = view;
        }
    }

    boolean isLive() {
        return pins != WITHDRAWN;
    }

    void requireLive(String method) {
        if (!isLive()) {
            throw stale(method);
        }
    }

    private IllegalStateException stale(String method) {
        return Misuse.state(method, "the block is used after %s", withdrawnBy);
    }

    /** Keeps the block from being freed until unpin. */
    void pin(String method) {
        int seen;
        do {
            seen = pins;
            if (seen == WITHDRAWN) {
                throw stale(method);
            }
        } while (!PINS.compareAndSet(this, seen, seen + 1));
    }

    void unpin() {
        PINS.decrementAndGet(this);
    }

    /** Refuses all further use. */
    synchronized void withdraw(String method) {
        requireLive(method);
        withdrawnBy = method;
        if (!PINS.compareAndSet(this, 0, WITHDRAWN)) {
            throw Misuse.state(method, "another thread is in a call on the block");
        }
        reach = -1;
        own = NOTHING;
    }

    /** Undoes withdraw. */
    synchronized void reinstate() {
        reach = size;
        pins = 0;
    }

    /** Notes a view of the block, for emptyViews. */
    synchronized <B extends Buffer> B track(String method, B view) {
        requireLive(method);
        if (views == null) {
            views = new ArrayList<>();
        } else if (views.size() >= pruneViewsAt) {
            views.removeIf(reference -> reference.refersTo(null));
            pruneViewsAt = 2 * views.size() + FEW_VIEWS;
        }
        views.add(new WeakReference<>(view));
        return view;
    }

    /** Makes the views throw, as their memory may soon belong to another block. It follows withdraw, after which no thread adds one. */
    void emptyViews() {
        if (views == null) {
            return;
        }
        for (WeakReference<Buffer> reference : views) {
            Buffer view = reference.get();
            if (view != null) {
                StaleViews.add(view, withdrawnBy);
            }
        }
        views = null;
    }
}
