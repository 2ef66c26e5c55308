package shmem;

import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The fast path: loads, stores and atomics on the PEs of this host, with no call into C. */
final class Near {
    /** While this is false, every call on one element of a PE goes through {@link Library#call}. */
    static volatile boolean on;

    /** While a tool is attached to a probe, so does every copy. A trace does not need that of them. */
    static volatile boolean probed;

    /** A thread looks so often for probes and for questions, as looking in each call would slow them all. The launcher waits 300 ms for an answer. */
    private static final int WATCH_MILLISECONDS = 50;

    /** So many PEs from the first may be loaded and stored. */
    static int first, count;

    private static boolean allDirect;
    private static long doorbells;

    private Near() {}

    static void start() {
        first = Library.firstNear();
        count = Library.directPEs();
        allDirect = Library.allDirect();
        doorbells = Library.doorbells();
        Memory.cover(doorbells, (long) Job.size * C.DOORBELL_STRIDE);
        follow();
        Thread watcher = new Watcher();
        watcher.setDaemon(true);
        watcher.start();
    }

    private static void follow() {
        probed = Library.probed();
        Trace.follow();
        on = count > 0 && !Trace.traced && !Trace.checked && !probed;
        Polls.followQuestions();
    }

    private static final class Watcher extends Thread {
        Watcher() {
            super("farside-watcher");
        }

        @Override
        public void run() {
            while (true) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(WATCH_MILLISECONDS));
                interrupted(); // or it would never park again
                follow();
            }
        }
    }

    /** Wakes a PE's waiters. It follows a volatile update of what they may wait for. */
    static void ring(int pe) {
        long doorbell = doorbells + (long) pe * C.DOORBELL_STRIDE;
        if (((int) Words.INT.getVolatile(Memory.window(doorbell), Memory.index(doorbell)) & 1) != 0) {
            Library.ring(doorbell);
        }
    }

    static void fence(String method) {
        if (on && allDirect && Counts.other(method)) {
            VarHandle.releaseFence();
        } else {
            Job.requireRunning(method);
            Library.call(method, C.shmem_fence);
        }
    }

    static void quiet(String method) {
        if (on && allDirect && Counts.other(method)) {
            VarHandle.fullFence();
        } else {
            Job.requireRunning(method);
            Library.call(method, C.shmem_quiet);
        }
    }
}
