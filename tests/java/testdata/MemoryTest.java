import static org.junit.Assert.*;

import java.nio.ByteOrder;
import java.nio.LongBuffer;
import org.junit.Test;
import shmem.*;

public class MemoryTest extends PE {
    @Test
    public void knowsTheJob() throws Exception {
        ShMem.startPEs(7);
        assertEquals(Integer.parseInt(System.getenv().getOrDefault("FARSIDE_NPES", "1")), N);
        assertEquals(Integer.parseInt(System.getenv().getOrDefault("FARSIDE_PE", "0")), ME);
        try (Addr a = new Addr(0)) {
            assertEquals(0, a.size());
            for (int pe = -1; pe <= N; pe++) {
                assertEquals(pe >= 0 && pe < N, ShMem.isPEAccessible(pe));
                assertEquals(pe >= 0 && pe < N, a.isAccessible(pe));
            }
        }
    }

    @Test
    public void aligns() throws Exception {
        try (Addr a = new Addr(4096, 10); Addr b = new Addr(1L << 16, 10L)) {
            assertEquals(0, a.asByteBuffer().alignmentOffset(0, 4096));
            assertEquals(0, b.asByteBuffer().alignmentOffset(0, 1 << 16));
            assertEquals(ByteOrder.nativeOrder(), a.asByteBuffer().order());
        }
        badArgument("alignment 24", () -> new Addr(24, 8));
        badArgument("size -1 is negative", () -> new Addr(-1));
    }

    @Test
    public void slicesCountFromTheStart() throws Exception {
        Addr a = Addr.zeroed(32);
        a.slice(16).slice(4).putInt(9);
        assertEquals(9, a.getIntAt(1));
        assertEquals(7, a.slice(4).asIntBuffer().capacity());
        badRange("offset 33", () -> a.slice(33));
        a.slice(8).free();
        badState("after free", a::getInt);
    }

    @Test
    public void reallocKeepsContentsAndOffset() throws Exception {
        try (Addr a = Addr.zeroed(16).slice(8)) {
            a.putLong(ME + 5);
            a.realloc(1 << 20);
            assertEquals((1 << 20) - 8, a.size());
            assertEquals(NEXT + 5, a.getLong(NEXT));
            a.realloc(4L);
            badRange("block of 4 bytes", a::getByte);
            badRange("block of 4 bytes", a::asByteBuffer);
        }
    }

    @Test
    public void getAddrReachesOnlyThisHost() throws Exception {
        try (Addr a = Addr.zeroed(16)) {
            a.putLongAt(1, ME + 1);
            ShMem.barrierAll();
            for (int pe = 0; pe < N; pe++) {
                int target = pe;
                if (Team.world().translatePE(pe, Team.shared()) < 0) {
                    assertThrows(ShMemException.class, () -> a.getAddr(target));
                    continue;
                }
                Addr theirs = a.slice(8).getAddr(pe);
                assertEquals(pe + 1, theirs.getLong());
                assertEquals(pe + 1, theirs.slice(0).asLongBuffer().get(1));
                badState("getAddr", () -> theirs.getLong(target));
            }
        }
    }

    @Test
    public void blocksPassFourGiB() throws Exception {
        long size = (4L << 30) + 64, last = size / 8 - 1;
        try (Addr a = new Addr(size)) {
            a.putLongAt(last, ME, NEXT);
            a.slice(size - 24).putLong(new long[] {ME, 7}, NEXT);
            a.iPutInt(new int[] {ME, ME + 1}, 1 << 30, 1, 2, NEXT);
            ShMem.barrierAll();
            assertEquals(7, a.fIncLongAt(last - 1, ME));
            assertEquals(PREVIOUS, a.getLongAt(last));
            assertEquals(PREVIOUS + 1, a.slice(4L << 30).asIntBuffer().get(0));
            assertEquals(Integer.MAX_VALUE, a.asByteBuffer(Integer.MAX_VALUE).capacity());
            badArgument("2 GiB", a::asLongBuffer);
        }
    }

    @Test
    public void staleViewsAreRefused() throws Exception {
        Addr a = new Addr(16);
        LongBuffer stale = a.asLongBuffer();
        a.free();
        try (Addr later = Addr.zeroed(16); Addr c = Addr.zeroed(16)) {
            c.putLong(7L);
            badState("after free", () -> c.getLong(stale, ME));
            badState("after free", () -> c.putLong(stale, ME));
            badState("after free", () -> c.iGetLong(stale, 1, 1, 1, ME));
            badState("after free", () -> ShMem.slice(stale, 1));
            assertEquals(0, later.getLong());
            c.getLong(later.asLongBuffer().limit(0), ME);
            assertEquals(7, later.getLong());
        }
    }

    @Test
    public void closedBlocksAreReused() throws Exception {
        for (int i = 0; i < 100; i++) { // 100 GiB, unless they are freed
            Addr a = new Addr(1L << 30);
            a.close();
            a.close();
            badState("after close", a::free);
        }
        ShMem.barrierAll();
    }
}
