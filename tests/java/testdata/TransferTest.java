import static org.junit.Assert.*;

import java.lang.management.ManagementFactory;
import java.nio.Buffer;
import java.util.*;
import org.junit.Test;
import shmem.*;

public class TransferTest extends PE {
    private static final int LENGTH = 9, UNTOUCHED = -1;

    private static long value(int pe, int i) {
        return 20 * pe + i + 1;
    }

    @Test
    public void singleValues() throws Exception {
        for (Type t : Type.ALL) {
            for (int misalignment = 0; misalignment < 2; misalignment++) {
                try (Addr a = Addr.zeroed(5 * t.width + misalignment).slice(misalignment)) {
                    t.call(a, "put#", t.of(-value(ME, 0)), NEXT);
                    t.call(a, "put#At", 2L, t.of(value(ME, 2)), NEXT);
                    t.call(a, "put#At", 3L, t.of(3));
                    t.call(a.slice(misalignment + 4 * t.width), "put#", t.of(4));
                    ShMem.barrierAll();
                    long[] want = {-value(PREVIOUS, 0), 0, value(PREVIOUS, 2), 3, 4};
                    assertEquals(t.list(5, i -> want[i]), t.read(a, 5));
                    assertEquals(t.of(want[0]), t.call(a, "get#"));
                    assertEquals(t.of(want[2]), t.call(a, "get#At", 2L));
                    assertEquals(t.of(-value(ME, 0)), t.call(a, "get#", NEXT));
                    assertEquals(t.of(value(ME, 2)), t.call(a, "get#At", 2L, NEXT));
                }
            }
        }
    }

    private static List<Object> sources(Type t) {
        List<Object> all = t.containers(LENGTH, i -> value(ME, i));
        for (Object container : List.copyOf(all)) {
            if (container instanceof Buffer buffer) {
                all.add(t.readOnly(buffer));
            }
        }
        return all;
    }

    private static void assertUnmoved(Object container) {
        if (container instanceof Buffer buffer) {
            assertEquals(List.of(LENGTH / 4, LENGTH / 2), List.of(buffer.position(), buffer.limit()));
        }
    }

    /** Each PE reads back what it put, so that no barriers are needed. */
    @Test
    public void puts() throws Exception {
        for (Type t : Type.ALL) {
            try (Addr a = new Addr((LENGTH + 2) * t.width); Addr signal = Addr.zeroed(8)) {
                for (Object source : sources(t)) {
                    checkPut(t, a, () -> t.call(a, "put#", source, NEXT), i -> i < LENGTH ? value(ME, i) : UNTOUCHED);
                    checkPut(t, a, () -> t.call(a, "put#At", 2L, source, NEXT), i -> i >= 2 ? value(ME, i - 2) : UNTOUCHED);
                    checkPut(t, a, () -> t.call(a, "iPut#", source, 3, 2, 4, NEXT), i -> i % 3 == 0 ? value(ME, i / 3 * 2) : UNTOUCHED);
                    checkPut(t, a, () -> t.call(a, "putSignal#", source, signal, 2L, ShMem.SIGNAL_ADD, NEXT),
                            i -> i < LENGTH ? value(ME, i) : UNTOUCHED);
                    assertUnmoved(source);
                }
                assertEquals(2 * sources(t).size(), signal.fetchLong(NEXT));
            }
        }
    }

    private static void checkPut(Type t, Addr a, Runnable put, java.util.function.IntToLongFunction want) {
        Object found = t.array(LENGTH + 2, i -> UNTOUCHED);
        t.call(a, "put#", found, NEXT);
        ShMem.fence();
        put.run();
        ShMem.quiet();
        t.call(a, "get#", found, NEXT);
        assertEquals(t.list(LENGTH + 2, want), t.contents(found));
    }

    @Test
    public void gets() throws Exception {
        for (Type t : Type.ALL) {
            try (Addr a = new Addr((LENGTH + 2) * t.width + 1).slice(1)) {
                t.fill(a, i -> value(ME, i));
                ShMem.barrierAll();
                for (Object target : t.containers(LENGTH, i -> UNTOUCHED)) {
                    t.call(a, "iGet#", target, 2, 3, 4, NEXT);
                    assertEquals(t.list(LENGTH, i -> i % 2 == 0 && i < 8 ? value(NEXT, i / 2 * 3) : UNTOUCHED), t.contents(target));
                    t.call(a, "get#", target, NEXT);
                    assertEquals(t.list(LENGTH, i -> value(NEXT, i)), t.contents(target));
                    t.call(a, "get#At", 2L, target, NEXT);
                    assertEquals(t.list(LENGTH, i -> value(NEXT, i + 2)), t.contents(target));
                    assertUnmoved(target);
                }
            }
        }
    }

    @Test
    public void runsOfAboutOneWord() throws Exception {
        for (Type t : Type.ALL) {
            try (Addr a = new Addr((LENGTH + 2) * t.width)) {
                for (int n = 1; n <= LENGTH; n++) {
                    int count = n;
                    for (Object data : t.containers(count, i -> -value(ME, i))) {
                        if (data instanceof Buffer buffer) {
                            buffer.clear();
                        }
                        checkPut(t, a, () -> t.call(a, "put#At", 1L, data, NEXT), i -> i >= 1 && i <= count ? -value(ME, i - 1) : UNTOUCHED);
                        t.call(a, "get#At", 2L, data, NEXT);
                        assertEquals(t.list(count, i -> i + 1 < count ? -value(ME, i + 1) : UNTOUCHED), t.contents(data));
                    }
                }
            }
        }
    }

    @Test
    public void longTransfersGoInPieces() throws Exception {
        long[] sent = new long[(17 << 20) / 8 + 3], found = new long[sent.length];
        Arrays.setAll(sent, i -> value(ME, i));
        try (Addr a = new Addr(8L * sent.length); Addr signal = Addr.zeroed(8)) {
            a.putSignalLong(sent, signal, -1, ShMem.SIGNAL_SET, NEXT);
            assertEquals(-1, signal.signalWaitUntil(ShMem.CMP_GT, 0));
            assertEquals(-1, signal.signalFetch());
            assertEquals(value(PREVIOUS, sent.length - 1), a.getLongAt(sent.length - 1));
            ShMem.barrierAll();
            a.getLong(found, NEXT);
            assertTrue(Arrays.equals(sent, found));
        }
    }

    @Test
    public void randomStridesMatchAModel() throws Exception {
        Random random = new Random(ME);
        int[] model = new int[64], local = new int[32], found = new int[model.length];
        try (Addr a = Addr.zeroed(4 * model.length)) {
            for (int round = 0; round < 200; round++) {
                int at = random.nextInt(model.length + 1), sst = random.nextInt(6), len = random.nextInt(12);
                int tst = (1 + random.nextInt(5)) * (random.nextBoolean() ? 1 : -1), last = at + (len - 1) * tst;
                Arrays.setAll(local, i -> random.nextInt());
                if (len > 0 && (last < 0 || Math.max(at, last) >= model.length || (len - 1) * sst >= local.length)) {
                    badRange("outside", () -> a.slice(4 * at).iPutInt(local, tst, sst, len, NEXT));
                } else {
                    a.slice(4 * at).iPutInt(local, tst, sst, len, NEXT);
                    for (int i = 0; i < len; i++) {
                        model[at + i * tst] = local[i * sst];
                    }
                    ShMem.quiet();
                    int stride = round % 3 == 0 ? 0 : tst;
                    a.slice(4 * at).iGetInt(local, 2, stride, len, NEXT);
                    for (int i = 0; i < len; i++) {
                        assertEquals(model[at + i * stride], local[2 * i]);
                    }
                }
                ShMem.quiet();
                a.getInt(found, NEXT);
                assertArrayEquals(model, found);
            }
        }
    }

    @Test
    public void singleValuesAllocateNothing() throws Exception {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Addr a = Addr.zeroed(8)) {
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 5 && least > 0; round++) { // linking and compiling do allocate
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 20; i++) {
                    a.putLong(a.getLong(NEXT) + a.fAddLong(1000, NEXT) + a.getLong(), NEXT);
                    ShMem.fence();
                    a.putDoubleAt(0, a.swapFloat(i, NEXT), NEXT);
                    ShMem.quiet();
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertEquals(0, Boolean.getBoolean("checked") ? 0 : least); // to find each call's line does allocate
        }
    }
}
