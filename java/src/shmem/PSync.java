package shmem;

/**
 * The symmetric work array of a collective on an active set. Threads that run such collectives at
 * once need one each. Collectives on a {@link Team} need none.
 */
public final class PSync implements AutoCloseable {
    private final Location location;

    /**
     * Allocates longs that are set to {@link ShMem#SYNC_VALUE}. It is collective.
     *
     * @param size their number; any will do
     * @throws ShMemException on every PE, if one lacks the memory
     */
    public PSync(int size) throws ShMemException {
        location = new Location(Heap.allocateZeroed("PSync", Misuse.nonNegative("PSync", "size", size) * Long.BYTES), 0);
    }

    /** Frees the array. It is collective. */
    public void free() {
        Heap.free("free", location.block);
    }

    /** Gives the array up without waiting, as {@link Addr#close} does. */
    @Override
    public void close() {
        Heap.close(location.block);
    }

    static Group activeSet(String method, int start, int logStride, int size, PSync pSync) {
        return Group.activeSet(method, start, logStride, size, Misuse.nonNull(method, "pSync", pSync).location);
    }
}
