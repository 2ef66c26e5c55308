package shmem;

import java.nio.ByteBuffer;

/**
 * Counts the calls that {@link Near} does, in a profiled job. Each method comes before the call, and
 * reports whether that may go ahead. If not, nothing is counted, and the call must go through C.
 */
final class Counts {
    /** As a constant, it costs other jobs nothing. The class is first used once the job runs. */
    static final boolean ON = Library.profiled();

    private Counts() {}

    static boolean put(String method, int pe, long bytes) {
        return !ON || add(method, pe, C.ACCOUNT_BYTES_OUT, bytes);
    }

    static boolean get(String method, int pe, long bytes) {
        return !ON || add(method, pe, C.ACCOUNT_BYTES_IN, bytes);
    }

    /** Is for a call with no target. */
    static boolean other(String method) {
        return !ON || Sampler.own().inWhole || add(method, Library.NO_PE, 0, 0);
    }

    private static boolean add(String method, int pe, int direction, long bytes) {
        Sampler own = Sampler.own();
        Sampler.Method m = own.method(method);
        ByteBuffer tally = m.tally, accounts = own.accounts;
        if (m.left == 0 || tally == null || bytes > C.TALLY_SHORT_BYTES) {
            return false;
        }
        m.left--;
        raise(tally, C.TALLY_CALLS, 1);
        if (pe != Library.NO_PE) {
            raise(tally, C.TALLY_BYTES, bytes);
            raise(accounts, pe * C.ACCOUNT_SIZE + C.ACCOUNT_CALLS, 1);
            raise(accounts, pe * C.ACCOUNT_SIZE + direction, bytes);
        }
        return true;
    }

    static void raise(ByteBuffer words, int at, long by) {
        words.putLong(at, words.getLong(at) + by);
    }
}
