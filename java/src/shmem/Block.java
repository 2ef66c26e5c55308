package shmem;

import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** One allocation of symmetric memory. Resizing makes a new one, so that a stale slice can be told. */
final class Block {
    private static final int WITHDRAWN = -1;
    private static final int FEW_VIEWS = 16;

    final long address, size, firstCopy, stride;
    /** The size, or -1 once the block is withdrawn, so that one comparison tests for both. */
    long reach;
    /** By offset: the threads that hold locks here, and the gates of the pSyncs here. */
    final Map<Long, Thread> lockHolders = new ConcurrentHashMap<>();
    final Map<Long, Gate> gates = new ConcurrentHashMap<>();

    /** The number of calls that have handed the block to C, or WITHDRAWN. */
    private final AtomicInteger pins = new AtomicInteger();
    private volatile String withdrawnBy;
    private final List<WeakReference<Buffer>> views = new ArrayList<>();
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

    boolean isLive() {
        return pins.get() != WITHDRAWN;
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
            seen = pins.get();
            if (seen == WITHDRAWN) {
                throw stale(method);
            }
        } while (!pins.compareAndSet(seen, seen + 1));
    }

    void unpin() {
        pins.decrementAndGet();
    }

    /** Refuses all further use. */
    synchronized void withdraw(String method) {
        requireLive(method);
        withdrawnBy = method;
        if (!pins.compareAndSet(0, WITHDRAWN)) {
            throw Misuse.state(method, "another thread is in a call on the block");
        }
        reach = -1;
    }

    /** Undoes withdraw. */
    synchronized void reinstate() {
        reach = size;
        pins.set(0);
    }

    /** Notes a view of the block, for emptyViews. */
    synchronized <B extends Buffer> B track(String method, B view) {
        requireLive(method);
        if (views.size() >= pruneViewsAt) {
            views.removeIf(reference -> reference.refersTo(null));
            pruneViewsAt = 2 * views.size() + FEW_VIEWS;
        }
        views.add(new WeakReference<>(view));
        return view;
    }

    /** Makes the views throw, as their memory may soon belong to another block. */
    synchronized void emptyViews() {
        for (WeakReference<Buffer> reference : views) {
            Buffer view = reference.get();
            if (view != null) {
                StaleViews.add(view, withdrawnBy);
            }
        }
        views.clear();
    }
}
