package shmem;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** Waits and tests that need no call into C. Threads share the count of failures, as a lost one does no harm. */
final class Polls {
    private static final int MASK = Library.pollsPerYield() - 1;
    private static final ByteBuffer ASKED = Library.wrap(Library.asked(), Integer.BYTES);
    /** MASK, or 0 if the next failure must go to C. A plain read of it stays in a loop, as it follows the test's own acquiring load. */
    private static int mask = MASK;
    private static int failures;

    private Polls() {}

    /** Is false too if cond is not a comparison. */
    static boolean holds(long element, int cond, long value) {
        return cond == ShMem.CMP_EQ ? element == value : cond == ShMem.CMP_NE ? element != value
                : cond == ShMem.CMP_GT ? element > value : cond == ShMem.CMP_GE ? element >= value
                : cond == ShMem.CMP_LT ? element < value : cond == ShMem.CMP_LE && element <= value;
    }

    static void succeed() {
        failures = 0;
    }

    /** Counts a test that failed, and reports false if C must repeat it, to yield the core or to say what the PE waits for. */
    static boolean fail(int cond) {
        if ((++failures & mask) != 0 && cond >= ShMem.CMP_EQ && cond <= ShMem.CMP_LE) {
            return true;
        }
        mask = MASK;
        Library.setFailedPolls(failures - 1);
        return false;
    }

    /** Has the next test that fails show itself, if whoever looks for hangs has asked. The question stands until C answers it. */
    static void followQuestions() {
        VarHandle.acquireFence();
        if (ASKED.getInt(0) != 0) {
            mask = 0;
        }
    }
}
