package shmem;

import java.lang.invoke.VarHandle;

/** The fast path: loads, stores and atomics on the PEs of this host, with no call into C. */
final class Near {
    /** The one switch. While it is false, every call on a PE goes through {@link Library#call}. */
    static volatile boolean on;

    /** So many PEs from the first may be loaded and stored. */
    static int first, count;

    private static boolean immediate;
    private static long bells;

    private Near() {}

    static void start() {
        first = Library.firstNear();
        count = Library.directPEs();
        immediate = Library.immediate();
        bells = Library.bells();
        Memory.cover(bells, (long) Job.size * C.BELL_STRIDE);
        on = count > 0;
    }

    /** Wakes a PE's waiters. It follows a volatile update of what they may wait for. */
    static void ring(int pe) {
        long bell = bells + (long) pe * C.BELL_STRIDE;
        if (((int) Words.INT.getVolatile(Memory.window(bell), Memory.index(bell)) & 1) != 0) {
            Library.ring(bell);
        }
    }

    static void fence(String method) {
        if (on && immediate) {
            VarHandle.releaseFence();
        } else {
            Job.requireRunning(method);
            Library.call(method, C.shmem_fence);
        }
    }

    static void quiet(String method) {
        if (on && immediate) {
            VarHandle.fullFence();
        } else {
            Job.requireRunning(method);
            Library.call(method, C.shmem_quiet);
        }
    }
}
