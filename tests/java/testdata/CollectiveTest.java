import static org.junit.Assert.*;

import java.util.*;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;
import org.junit.After;
import org.junit.Test;
import shmem.*;

public class CollectiveTest extends PE {
    private static final int COUNT = 3, UNTOUCHED = -1;

    private final Addr source = new Addr(8 * COUNT * N), target = new Addr(8 * (COUNT * N + 1));
    // The sizes are the wrong constants, as in programs for Open MPI.
    private final Addr work = new Addr(8 * ShMem.REDUCE_SYNC_SIZE);
    private final PSync pSync = new PSync(ShMem.BCAST_SYNC_SIZE);

    public CollectiveTest() throws ShMemException {}

    @After
    public void free() {
        source.free();
        target.free();
        work.free();
        pSync.close();
    }

    private static long value(int pe, int i) {
        return 10 * pe + i + 1;
    }

    /** Checks that a collective leaves the given values at the start of the target, and nothing more. */
    private void check(Type t, LongStream want, String name, Object... arguments) {
        t.fill(source, i -> value(ME, i));
        t.fill(target, i -> UNTOUCHED);
        t.call(target, name, arguments);
        long[] values = LongStream.concat(want, LongStream.of(UNTOUCHED)).toArray();
        assertEquals(name + " of " + t, t.list(values.length, i -> values[i]), t.read(target, values.length));
    }

    private static LongStream range(int pe, int from, int count) {
        return LongStream.range(from, from + count).map(i -> value(pe, (int) i));
    }

    private static LongStream joined(java.util.function.IntFunction<LongStream> share) {
        return LongStream.range(0, N).flatMap(pe -> share.apply((int) pe));
    }

    @Test
    public void moveDataOnActiveSets() {
        for (Type t : Type.INTEGERS) {
            int bits = 8 * t.width, root = N - 1;
            check(t, range(root, 0, ME == root ? 0 : COUNT), "broadcast" + bits, source, COUNT, root, 0, 0, N, pSync);
            check(t, joined(pe -> range(pe, 0, COUNT)), "fcollect" + bits, source, COUNT, 0, 0, N, pSync);
            check(t, joined(pe -> range(pe, 0, 2 - pe)), "collect" + bits, source, 2 - ME, 0, 0, N, pSync);
        }
    }

    @Test
    public void moveDataOnTeams() {
        for (Type t : Type.ALL) {
            check(t, range(N - 1, 0, COUNT), "broadcast#", source, (long) COUNT, N - 1, Team.world());
            check(t, joined(pe -> range(pe, 0, COUNT)), "fcollect#", source, (long) COUNT, Team.world());
            check(t, joined(pe -> range(pe, 0, 2 - pe)), "collect#", source, 2L - ME, Team.world());
            check(t, joined(pe -> range(pe, ME * COUNT, COUNT)), "alltoall#", source, (long) COUNT, Team.world());
        }
    }

    private record Reduction(String name, boolean bitwise, LongBinaryOperator model) {
        LongStream results() {
            return LongStream.range(0, COUNT).map(i -> joined(pe -> range(pe, (int) i, 1)).reduce(model).orElseThrow());
        }
    }

    @Test
    public void reductions() {
        for (Reduction r : List.of(
                new Reduction("and", true, (a, b) -> a & b), new Reduction("or", true, (a, b) -> a | b),
                new Reduction("xor", true, (a, b) -> a ^ b), new Reduction("max", false, Math::max),
                new Reduction("min", false, Math::min), new Reduction("sum", false, Long::sum), new Reduction("prod", false, (a, b) -> a * b))) {
            for (Type t : r.bitwise ? Type.ALL.subList(0, 4) : Type.ALL) {
                check(t, r.results(), r.name + "Reduce#", source, (long) COUNT, Team.world());
                if (t != Type.Byte) {
                    check(t, r.results(), r.name + "ToAll#", source, COUNT, 0, 0, N, work, pSync);
                }
            }
        }
    }

    @Test
    public void activeSetOfEveryOtherPE() {
        int size = (N + 1) / 2, last = 2 * (size - 1);
        if (ME % 2 != 0) {
            badArgument("not in the active set", () -> ShMem.barrier(0, 1, size, work));
            return;
        }
        check(Type.Long, range(last, 0, ME == last ? 0 : COUNT), "broadcast64", source, COUNT, size - 1, 0, 1, size, pSync);
        work.putInt(ME + 1, last - ME);
        ShMem.barrier(0, 1, size, work);
        assertEquals(last - ME + 1, work.getInt());
    }

    @Test
    public void teams() throws Exception {
        Team reversed = Team.world().splitStrided(N - 1, -1, N), first = Team.world().splitStrided(0, 0, 1);
        assertEquals(List.of(N - 1 - ME, N, N - 1), List.of(reversed.getMyPE(), reversed.getNumPEs(), reversed.translatePE(0, Team.world())));
        check(Type.Int, joined(pe -> range(N - 1 - pe, 0, 1)), "collect#", source, 1L, reversed);
        work.putInt(ME, NEXT);
        reversed.barrier();
        assertEquals(PREVIOUS, work.getInt());
        assertEquals(ME == 0, first != null);
        if (first != null) {
            first.destroy();
        }
        Team[] grid = Team.world().split2D(2);
        assertEquals(List.of(ME % 2, ME / 2), List.of(grid[0].getMyPE(), grid[1].getMyPE()));
        for (Team team : List.of(grid[0], grid[1], reversed)) {
            team.sync();
            team.destroy();
            badState("destroyed", team::sync);
            badState("destroyed", () -> Team.world().translatePE(0, team));
        }
        badState("cannot be destroyed", Team.shared()::destroy);
        badArgument("distinct members", () -> Team.world().splitStrided(0, 1, N + 1));
        badArgument("row length", () -> Team.world().split2D(0));
    }

    @Test
    public void misuse() {
        badArgument("root -1", () -> target.broadcast32(source, 1, -1, 0, 0, N, pSync));
        badArgument("outside a job", () -> target.fcollect32(source, 1, 0, 30, Integer.MAX_VALUE, pSync));
        badArgument("count -1", () -> target.sumToAllInt(source, -1, 0, 0, N, work, pSync));
        badRange("outside a block", () -> target.sumReduceLong(source, COUNT * N + 1, Team.world()));
        badRange("outside a block", () -> target.alltoallLong(source, Long.MAX_VALUE, Team.world()));
        badRange("outside a block", () -> target.slice(16).fcollectLong(source, COUNT, Team.world()));
        refused(NullPointerException.class, "pSync is null", () -> target.collect64(source, 1, 0, 0, N, null));
        refused(NullPointerException.class, "team is null", () -> target.collectLong(source, 1, null));
        // No PE can tell these by itself, yet all throw.
        badRange("outside a block", () -> target.slice(16).collect64(source, COUNT, 0, 0, N, pSync));
        badRange("outside", () -> target.collectLong(source, ME == 0 ? 1000 : 1, Team.world()));
    }
}
