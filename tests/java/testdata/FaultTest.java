import static org.junit.Assert.*;

import java.nio.*;
import java.util.List;
import org.junit.Test;
import shmem.*;

/** The faults of Open MPI's binding. Those of loading need a JVM of their own, and are in Endings. */
public class FaultTest extends PE {
    @Test
    public void remoteCallsAreChecked() throws Exception {
        try (Addr a = Addr.zeroed(16)) {
            for (int pe : new int[] {-1, N, Integer.MIN_VALUE}) {
                badArgument("putInt: PE " + pe + " is outside a job of " + N + " PEs", () -> a.putInt(1, pe));
                badArgument("outside a job", () -> a.getLong(new long[0], pe));
                badArgument("outside a job", () -> a.incLong(pe));
                badArgument("outside a job", () -> a.getAddr(pe));
            }
            for (long index : new long[] {-1, 2, 1L << 61, Long.MAX_VALUE, Long.MIN_VALUE}) {
                badRange("outside a block of 16 bytes", () -> a.putLongAt(index, 1, NEXT));
                badRange("outside a block of 16 bytes", () -> a.getLongAt(index));
                badRange("outside a block of 16 bytes", () -> a.fIncLongAt(index, NEXT));
                badRange("outside a block of 16 bytes", () -> a.waitLongAt(index, 1));
            }
            badRange("outside a block", () -> a.slice(9).getLong(NEXT));
            badRange("outside a block", () -> a.putInt(new int[] {1, 2, 3, 4, 5}, NEXT));
            badArgument("misaligned", () -> a.slice(4).fAddLong(1, NEXT));
            badArgument("misaligned", () -> a.slice(1).waitShort((short) 1));
            badArgument("misaligned", () -> a.slice(4).setLock());
            badArgument("misaligned", () -> a.putSignalInt(new int[] {1}, a.slice(4), 1, ShMem.SIGNAL_SET, NEXT));
            badArgument("SIGNAL_", () -> a.putSignalInt(new int[] {1}, a.slice(8), 1, 2, NEXT));
            badRange("outside a block", () -> a.putSignalInt(new int[5], a.slice(8), 1, ShMem.SIGNAL_SET, NEXT));
            refused(NullPointerException.class, "source is null", () -> a.putInt((int[]) null, NEXT));
            ShMem.barrierAll();
            assertEquals(List.of(0L, 0L), Type.Long.read(a, 2));
        }
    }

    @Test
    public void stridesAreChecked() throws Exception {
        try (Addr a = Addr.zeroed(16)) {
            int[] local = {1, 2, 3};
            badRange("array or buffer of 3", () -> a.iPutInt(local, 1, 3, 2, NEXT));
            badRange("array or buffer of 3", () -> a.iGetInt(local, 3, 1, 2, NEXT));
            badRange("block of 16 bytes", () -> a.iPutInt(local, 4, 1, 2, NEXT));
            badRange("block of 16 bytes", () -> a.iGetInt(local, 1, 4, 2, NEXT));
            badRange("before offset 4", () -> a.slice(4).iGetInt(local, 1, -1, 3, NEXT));
            badRange("block of 16 bytes", () -> a.slice(16).iGetInt(local, 1, -1, 2, NEXT));
            badArgument("overlap", () -> a.iPutInt(local, 0, 1, 2, NEXT));
            badArgument("overlap", () -> a.iGetInt(local, 0, 1, 2, NEXT));
            badArgument("before its start", () -> a.iPutInt(local, 1, -1, 2, NEXT));
            badArgument("negative", () -> a.iGetInt(local, 1, 1, -1, NEXT));
            a.iGetInt(local, 5, 7, 0, NEXT);
            a.iPutInt(local, 0, 0, 0, NEXT);
            a.iGetInt(new int[1], -1, 0, 1, NEXT);
            assertArrayEquals(new int[] {1, 2, 3}, local);
        }
    }

    @Test
    public void staleSlicesAndViewsThrow() throws Exception {
        Addr a = Addr.zeroed(64), early = a.slice(8);
        LongBuffer earlyView = a.asLongBuffer();
        a.realloc(1 << 20);
        badState("after realloc", () -> early.putLong(1, NEXT));
        badState("after realloc", early::free);
        assertThrows(IndexOutOfBoundsException.class, () -> earlyView.put(0, 1));

        Addr slice = a.slice(8), borrowed = a.getAddr(ME);
        LongBuffer view = a.asLongBuffer(), copy = view.duplicate();
        badState("getAddr", borrowed::free);
        badState("getAddr", borrowed::close);
        badState("getAddr", () -> borrowed.realloc(8));
        a.free();
        badState("after free", () -> slice.getLong(NEXT));
        badState("after free", borrowed::getLong);
        badState("after free", slice::asIntBuffer);
        badState("after free", a::free);
        assertThrows(IndexOutOfBoundsException.class, () -> view.get(0));
        copy.put(copy.capacity() - 1, copy.get(0)); // beyond the binding's reach, but still mapped

        PSync pSync = new PSync(1);
        pSync.free();
        badState("after free", pSync::free);
    }

    @Test
    public void eachOffsetIsALock() throws Exception {
        try (Addr locks = Addr.zeroed(16 * N)) {
            Addr first = locks.slice(16 * ME), second = locks.slice(16 * ME + 8);
            first.setLock();
            assertFalse(second.testLock());
            first.clearLock();
            second.clearLock();
        }
    }

    @Test
    public void failedReallocKeepsTheBlock() throws Exception {
        try (Addr a = new Addr(8)) {
            LongBuffer view = a.asLongBuffer().put(0, ME);
            assertThrows(ShMemException.class, () -> a.realloc(1L << 60));
            assertThrows(ShMemException.class, () -> new Addr(Long.MAX_VALUE));
            assertEquals(NEXT, a.getLong(NEXT));
            assertEquals(ME, view.get(0));
        }
    }

    @Test
    public void newPSyncWorksAtOnce() throws Exception {
        badArgument("negative", () -> new PSync(-1));
        try (Addr a = new Addr(8)) {
            for (int round = 0; round < 20; round++) {
                a.putLong(ME + round);
                try (PSync pSync = new PSync(ShMem.REDUCE_SYNC_SIZE)) {
                    a.maxToAllLong(a, 1, 0, 0, N, a, pSync);
                }
                assertEquals(N - 1 + round, a.getLong());
            }
        }
    }

    @Test
    public void byteCountsDoNotOverflow() throws Exception {
        try (Addr a = new Addr(8); PSync pSync = new PSync(1)) {
            badRange("outside a block", () -> a.iPutLong(new long[2], 1 << 29, 1, 2, NEXT));
            badRange("array or buffer", () -> a.iGetLong(new long[1], 1 << 30, 1, 5, NEXT));
            badRange("outside a block", () -> a.broadcast64(a, 1 << 29, 0, 0, 0, N, pSync));
            badRange("outside a block", () -> a.asLongBuffer(1 << 29));
            badArgument("2 GiB", () -> ShMem.newLongBuffer(1 << 29));
        }
    }

    @Test
    public void viewsLeaveOtherBuffersAlone() throws Exception {
        ByteBuffer whole = ByteBuffer.allocate(8).limit(3).position(1).mark().position(2);
        ByteBuffer part = ShMem.slice(whole, 4);
        assertEquals(List.of(4, ByteOrder.nativeOrder()), List.of(part.capacity(), part.order()));
        assertEquals(List.of(2, 3, 1), List.of(whole.position(), whole.limit(), whole.reset().position()));
        badRange("outside", () -> ShMem.slice(whole, 4, 5));
        badRange("outside", () -> ShMem.slice(new int[2], 3));
        try (Addr a = new Addr(16)) {
            ByteBuffer first = a.asByteBuffer().position(5);
            assertEquals(2, a.slice(8).asIntBuffer().remaining());
            assertEquals(List.of(5, 0), List.of(first.position(), a.asByteBuffer().position()));
        }
    }

    @Test
    public void readOnlyBuffersAreSourcesOnly() throws Exception {
        try (Addr a = new Addr(4)) {
            a.putInt(IntBuffer.wrap(new int[] {7}).asReadOnlyBuffer(), ME);
            ShMem.quiet();
            IntBuffer direct = ShMem.newIntBuffer(1);
            badArgument("read-only", () -> a.getInt(direct.asReadOnlyBuffer(), ME));
            badArgument("read-only", () -> a.iGetInt(direct.asReadOnlyBuffer(), 1, 1, 1, ME));
            assertEquals(List.of(7, 0), List.of(a.getInt(), direct.get(0)));
        }
    }
}
