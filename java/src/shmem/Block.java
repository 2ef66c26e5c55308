package shmem;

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
    private static final AtomicIntegerFieldUpdater<Block> PINS = AtomicIntegerFieldUpdater.newUpdater(Block.class, "pins");

    final long address, size, firstCopy, stride;
    /** The size, or -1 once the block is withdrawn, so that one comparison tests for both. */
    long reach;
    /** This PE's copy, as far as a buffer can span it. A test has no time to look up a window. */
    final ByteBuffer own;
    /** Is reach, for own. */
    long watchable;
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
        Memory.cover(address, size);
        own = Memory.view(address, (int) Math.min(size, Integer.MAX_VALUE));
        setReach(size);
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

    private void setReach(long bytes) {
        reach = bytes;
        watchable = Math.min(bytes, own.capacity());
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
        setReach(-1);
    }

    /** Undoes withdraw. */
    synchronized void reinstate() {
        setReach(size);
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
