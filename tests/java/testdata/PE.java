import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import org.junit.function.ThrowingRunnable;
import shmem.ShMem;

/** What the tests know of their job. */
abstract class PE {
    static final int ME = ShMem.getMyPE(), N = ShMem.getNumPEs(), NEXT = (ME + 1) % N, PREVIOUS = (ME + N - 1) % N;

    static void refused(Class<? extends RuntimeException> kind, String cause, ThrowingRunnable call) {
        String message = assertThrows(kind, call).getMessage();
        assertTrue(message, message.startsWith("PE " + ME + ": ") && message.contains(cause));
    }

    static void badRange(String cause, ThrowingRunnable call) {
        refused(IndexOutOfBoundsException.class, cause, call);
    }

    static void badArgument(String cause, ThrowingRunnable call) {
        refused(IllegalArgumentException.class, cause, call);
    }

    static void badState(String cause, ThrowingRunnable call) {
        refused(IllegalStateException.class, cause, call);
    }
}
