package shmem;

import java.util.BitSet;

/**
 * Symmetric longs for the binding's own sums, one for each thread that is in such a sum. The
 * members need not take the same one, as the library passes so little data by value.
 */
final class Tally {
    private static final int WORDS = 1 << 16;
    private static final BitSet TAKEN = new BitSet();
    private static long first;

    private Tally() {}

    static void start() {
        first = Library.call("startPEs", C.shmem_malloc, Library.NO_PE, WORDS * Long.BYTES, 0, 0);
        if (first == 0) {
            throw new OutOfMemoryError("startPEs: no symmetric memory");
        }
        Memory.cover(first, WORDS * Long.BYTES);
    }

    static synchronized long take(String method) {
        int free = TAKEN.nextClearBit(0);
        if (free == WORDS) {
            throw Misuse.state(method, "%d threads are collecting already", WORDS);
        }
        TAKEN.set(free);
        return first + free * Long.BYTES;
    }

    static synchronized void give(long word) {
        TAKEN.clear((int) (word - first) / Long.BYTES);
    }
}
