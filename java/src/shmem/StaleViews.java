package shmem;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The views of freed blocks, for as long as the program holds them. A limit of 0 does not tell them from other buffers. */
final class StaleViews {
    /** The method that freed each view's block. */
    private static final Map<Key, String> FREED_BY = new ConcurrentHashMap<>();
    private static final ReferenceQueue<Buffer> COLLECTED = new ReferenceQueue<>();

    private StaleViews() {}

    static void add(Buffer view, String freedBy) {
        for (Reference<?> key; (key = COLLECTED.poll()) != null; ) {
            FREED_BY.remove(key);
        }
        FREED_BY.put(new Key(view, COLLECTED), freedBy);
        view.limit(0);
    }

    /** Throws for a stale view. Only a direct buffer with a limit of 0 is looked up. */
    static void refuse(String method, Buffer buffer) {
        if (buffer.limit() == 0 && buffer.isDirect()) {
            String freedBy = FREED_BY.get(new Key(buffer, null));
            if (freedBy != null) {
                throw Misuse.state(method, "the buffer is a view of a block, and is used after %s", freedBy);
            }
        }
    }

    /** Compares by identity, as a buffer's own equals reads its contents. */
    private static final class Key extends WeakReference<Buffer> {
        private final int hash;

        Key(Buffer view, ReferenceQueue<Buffer> queue) {
            super(view, queue);
            hash = System.identityHashCode(view);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            Buffer view = get();
            return other == this || view != null && other instanceof Key key && key.refersTo(view);
        }
    }
}
