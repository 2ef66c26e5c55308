import static org.junit.Assert.*;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongBinaryOperator;
import org.junit.Test;
import shmem.*;

public class AtomicTest extends PE {
    /** Calls a method on element 1 of a block, through a slice or by index. */
    private static Object onMiddle(Type t, Addr a, boolean indexed, String name, Object... arguments) {
        if (!indexed) {
            return t.call(a.slice(t.width), name + "#", arguments);
        }
        List<Object> all = new ArrayList<>(List.of(arguments));
        all.add(0, 1L);
        return t.call(a, name + "#At", all.toArray());
    }

    private record Update(String fetching, String updating, long operand, LongBinaryOperator model) {}

    @Test
    public void updates() throws Exception {
        List<Update> updates = List.of(
                new Update("swap", "set", -77, (x, y) -> y), new Update("fAdd", "add", 1000, Long::sum),
                new Update("fAnd", "and", 0x3f6, (x, y) -> x & y), new Update("fOr", "or", 0x1011, (x, y) -> x | y),
                new Update("fXor", "xor", -3, (x, y) -> x ^ y));
        for (Type t : Type.WORDS) {
            for (boolean indexed : new boolean[] {false, true}) {
                try (Addr a = Addr.zeroed(3 * t.width)) {
                    long model = 0;
                    for (Update u : Type.INTEGERS.contains(t) ? updates : updates.subList(0, 1)) {
                        assertEquals(t.of(model), onMiddle(t, a, indexed, u.fetching, t.of(u.operand), NEXT));
                        model = u.model.applyAsLong(model, u.operand);
                        assertEquals(t.of(model), onMiddle(t, a, indexed, "fetch", NEXT));
                        onMiddle(t, a, indexed, u.updating, t.of(u.operand + 2), NEXT);
                        model = u.model.applyAsLong(model, u.operand + 2);
                        ShMem.quiet();
                    }
                    if (Type.INTEGERS.contains(t)) {
                        onMiddle(t, a, indexed, "inc", NEXT);
                        ShMem.quiet();
                        assertEquals(t.of(model + 1), onMiddle(t, a, indexed, "fInc", NEXT));
                        assertEquals(t.of(model + 2), onMiddle(t, a, indexed, "cSwap", t.of(model), t.of(5), NEXT));
                        assertEquals(t.of(model + 2), onMiddle(t, a, indexed, "cSwap", t.of(model + 2), t.of(model), NEXT));
                    }
                    ShMem.barrierAll();
                    long last = model;
                    assertEquals(t.list(3, i -> i == 1 ? last : 0), t.read(a, 3));
                }
            }
        }
    }

    @Test
    public void waitsThatAreMetStillCheck() throws Exception {
        Addr a = Addr.zeroed(24), last = a.slice(16);
        last.putLong(-1);
        assertEquals(-1, last.signalWaitUntil(ShMem.CMP_GT, 1));
        assertEquals(0, a.signalWaitUntil(ShMem.CMP_LT, -1));
        assertTrue(a.testLongAt(2, ShMem.CMP_LT, 0));
        for (long index : new long[] {-1, 1, 1L << 32, 1L << 61}) {
            badRange("outside", () -> last.testLongAt(index, ShMem.CMP_NE, 5));
        }
        badArgument("misaligned", () -> a.slice(4).waitLong(5));
        badArgument("6 is not", () -> a.testLong(6, 0));
        assertThrows(IllegalStateException.class, () -> a.getAddr(ME).signalFetch());
        a.free();
        assertThrows(IllegalStateException.class, () -> last.waitLong(5));
    }

    @Test
    public void waits() throws Exception {
        for (Type t : List.of(Type.Short, Type.Int, Type.Long)) {
            for (boolean indexed : new boolean[] {false, true}) {
                try (Addr a = Addr.zeroed(2 * t.width); Addr b = Addr.zeroed(2 * t.width)) {
                    t.call(a, "put#At", 1L, t.of(-2), NEXT);
                    onMiddle(t, a, indexed, "wait", t.of(0));
                    assertEquals(t.of(-2), t.call(a, "get#At", 1L));
                    t.call(b, "put#At", 1L, t.of(-2), NEXT);
                    onMiddle(t, b, indexed, "waitUntil", ShMem.CMP_LT, t.of(-1));
                    List<Object> results = new ArrayList<>();
                    for (int cond : new int[] {ShMem.CMP_EQ, ShMem.CMP_NE, ShMem.CMP_GT, ShMem.CMP_GE, ShMem.CMP_LT, ShMem.CMP_LE}) {
                        results.add(onMiddle(t, b, indexed, "test", cond, t.of(1)));
                    }
                    assertEquals(List.of(false, true, false, false, true, true), results);
                    badArgument("6 is not", () -> onMiddle(t, b, indexed, "waitUntil", 6, t.of(0)));
                }
            }
        }
    }

    @Test
    public void locks() throws Exception {
        try (Addr lock = Addr.zeroed(8)) {
            badState("does not hold", lock::clearLock);
            ShMem.barrierAll();
            if (ME == 0) {
                assertFalse(lock.testLock());
                badState("holds the lock already", () -> lock.setLock());
            }
            ShMem.barrierAll();
            assertTrue(lock.testLock());
            ShMem.barrierAll();
            if (ME == 0) {
                lock.clearLock();
            }
        }
    }
}
