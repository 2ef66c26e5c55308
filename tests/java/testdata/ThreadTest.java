import static org.junit.Assert.*;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import org.junit.Test;
import shmem.*;

public class ThreadTest extends PE {
    private static final int THREADS = 3, TURNS = 10;

    private static void inThreads(IntConsumer work) throws Exception {
        List<FutureTask<Void>> tasks = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int thread = i;
            tasks.add(new FutureTask<>(() -> work.accept(thread), null));
            new Thread(tasks.get(i)).start();
        }
        for (FutureTask<Void> task : tasks) {
            task.get();
        }
    }

    @Test
    public void countTogether() throws Exception {
        try (Addr counts = Addr.zeroed(16); Addr lock = Addr.zeroed(8)) {
            inThreads(thread -> {
                for (int i = 0; i < TURNS; i++) {
                    counts.incLongAt(1, 0);
                    lock.setLock();
                    counts.putLong(counts.getLong(0) + 1, 0);
                    lock.clearLock();
                }
            });
            ShMem.barrierAll();
            assertEquals(N * THREADS * TURNS, counts.getLong(0));
            assertEquals(N * THREADS * TURNS, counts.getLongAt(1, 0));
        }
    }

    @Test
    public void collectOnTeamsOfTheirOwn() throws Exception {
        Team[] teams = new Team[THREADS];
        for (int i = 0; i < THREADS; i++) {
            teams[i] = Team.world().splitStrided(0, 1, N);
        }
        try (Addr a = new Addr(64 * THREADS)) {
            inThreads(thread -> {
                Addr share = a.slice(64 * thread), all = a.slice(64 * thread + 8);
                for (int i = 0; i < TURNS; i++) {
                    share.putLong(100 * thread + ME + i);
                    all.collectLong(share, 1, teams[thread]);
                    assertEquals(100 * thread + N - 1 + i, all.getLongAt(N - 1));
                }
                teams[thread].destroy();
            });
        }
    }

    /** Returns a thread once it is inside the C library. */
    private static Thread blockedIn(Runnable call) {
        Thread thread = new Thread(call);
        thread.start();
        for (StackTraceElement[] stack; (stack = thread.getStackTrace()).length == 0
                || !stack[0].isNativeMethod() || !stack[0].getClassName().startsWith("shmem."); ) {
            Thread.yield();
        }
        return thread;
    }

    @Test
    public void aBlockedCallLetsTheCollectorRunAndKeepsItsBlock() throws Exception {
        try (Addr flag = Addr.zeroed(8)) {
            Thread waiter = blockedIn(() -> flag.waitLong(0));
            java.lang.ref.WeakReference<Object> garbage = new java.lang.ref.WeakReference<>(new Object());
            System.gc();
            assertNull(garbage.get());
            badState("another thread", flag::free);
            flag.setLong(1, ME);
            waiter.join();
        }
    }

    @Test
    public void oneThreadAtATimeIsInACollective() throws Exception {
        try (Addr go = Addr.zeroed(8)) {
            if (ME == 0 && N > 1) {
                Thread first = blockedIn(ShMem::barrierAll);
                badState("another thread", ShMem::barrierAll);
                badState("another thread", () -> new Addr(8));
                go.setLong(1, 1);
                first.join();
            } else {
                go.waitUntilLong(ShMem.CMP_EQ, ME == 1 ? 1 : 0);
                ShMem.barrierAll();
            }
        }
    }
}
