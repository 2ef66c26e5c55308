import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;
import shmem.*;

/**
 * Times each family of calls on two PEs, as bench/c/sweep.c does in C. Transfers are to and from Java arrays.
 *
 * <p>Usage: Sweep [PREFIX,...]
 */
public class Sweep {
    private static final int ROUNDS = 5, LARGEST = 4 << 20, PLAIN_COPY = 64 << 10, ARRAYS = 16, SMALL = 512, SCATTER = SMALL / Long.BYTES;
    private static final int[] SIZES = {8, 32, 128, 512, 2 << 10, 8 << 10, 64 << 10, 512 << 10, LARGEST};
    /** Enough for the compiler to have finished with a loop. */
    private static final int WARM_UP_CALLS = 6000, WARM_UP_MILLISECONDS = 100;
    /** A row's own lengths can send a compiled loop back to the interpreter, so it first runs untimed for so many nanoseconds. */
    private static final long REHEARSAL = 30_000_000;

    private enum Kind {
        WORD, COPY, STRIDED, MEETING, TOGETHER;

        boolean isForBothPEs() {
            return this == MEETING || this == TOGETHER;
        }

        boolean hasSizes() {
            return this != WORD && this != MEETING;
        }
    }

    private interface Body {
        void run(Addr[] arrays, long[] own, int n);
    }

    private record Family(String name, Kind kind, Body body) {}

    private record Setting(String name, int room, Addr[] arrays) {}

    private final int peer = 1 - ShMem.getMyPE();
    private final Addr source = Addr.zeroed(2 * LARGEST), dest = Addr.zeroed(2 * LARGEST);
    private final List<Family> families = new ArrayList<>();
    private long total, strokes;

    /** Each loop is written out, so that the compiler inlines what it would in a program. */
    private Sweep() throws ShMemException {
        add("p", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].putLongAt(i / ARRAYS % SCATTER, i, peer);
            }
        });
        add("g", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                total += arrays[i % ARRAYS].getLongAt(i / ARRAYS % SCATTER, peer);
            }
        });
        add("fetch", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                total += arrays[i % ARRAYS].fetchLongAt(i / ARRAYS % SCATTER, peer);
            }
        });
        add("set", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].setLongAt(i / ARRAYS % SCATTER, i, peer);
            }
        });
        add("add", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].addLongAt(i / ARRAYS % SCATTER, 1, peer);
            }
        });
        add("fetch_add", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                total += arrays[i % ARRAYS].fAddLongAt(i / ARRAYS % SCATTER, 1, peer);
            }
        });
        add("swap", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                total += arrays[i % ARRAYS].swapLongAt(i / ARRAYS % SCATTER, i, peer);
            }
        });
        add("compare_swap", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                total += arrays[i % ARRAYS].cSwapLongAt(i / ARRAYS % SCATTER, i, i + 1, peer);
            }
        });
        add("p_quiet", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].putLongAt(i / ARRAYS % SCATTER, i, peer);
                ShMem.quiet();
            }
        });
        add("test", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                total += arrays[i % ARRAYS].testLongAt(i / ARRAYS % SCATTER, ShMem.CMP_EQ, -1) ? 1 : 0;
            }
        });
        add("wait_until", Kind.WORD, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].waitUntilLongAt(i / ARRAYS % SCATTER, ShMem.CMP_NE, -1);
            }
        });
        add("put", Kind.COPY, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].putLong(own, peer);
            }
        });
        add("get", Kind.COPY, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].getLong(own, peer);
            }
        });
        add("iput", Kind.STRIDED, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].iPutLong(own, 2, 1, (own.length + 1) / 2, peer);
            }
        });
        add("iget", Kind.STRIDED, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                arrays[i % ARRAYS].iGetLong(own, 1, 2, (own.length + 1) / 2, peer);
            }
        });
        Team world = Team.world();
        addCollective("broadcast", words -> dest.broadcastLong(source, words, 0, world));
        addCollective("sum", words -> dest.sumReduceDouble(source, words, world));
        addCollective("fcollect", words -> dest.fcollectLong(source, words, world));
        addCollective("collect", words -> dest.collectLong(source, words, world));
        addCollective("alltoall", words -> dest.alltoallLong(source, words, world));
        add("malloc_mixed", Kind.TOGETHER, (arrays, own, n) -> mix(own.length, n, false));
        add("realloc_mixed", Kind.TOGETHER, (arrays, own, n) -> mix(own.length, n, true));
        add("barrier", Kind.MEETING, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                ShMem.barrierAll();
            }
        });
        Addr ball = Addr.zeroed(Long.BYTES);
        add("ping_pong", Kind.MEETING, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                strokes++;
                if (peer == 1) {
                    ball.setLong(strokes, peer);
                }
                ball.waitUntilLong(ShMem.CMP_EQ, strokes);
                if (peer == 0) {
                    ball.setLong(strokes, peer);
                }
            }
        });
    }

    private void add(String name, Kind kind, Body body) {
        families.add(new Family(name, kind, body));
    }

    private void addCollective(String name, IntConsumer call) {
        add(name, Kind.TOGETHER, (arrays, own, n) -> {
            for (int i = 0; i < n; i++) {
                call.accept(own.length);
                ShMem.barrierAll();
            }
        });
    }

    /** Draws blocks and sizes at random. It allocates a block that is missing, and otherwise resizes or frees it. */
    private static void mix(int words, int n, boolean resizes) {
        Addr[] blocks = new Addr[ARRAYS];
        try {
            for (int i = 0, draw = 0; i < n; i++) {
                draw = draw * 1664525 + 1013904223;
                int slot = draw >>> 28, bytes = (1 + (draw >>> 8) % words) * Long.BYTES;
                if (blocks[slot] == null) {
                    blocks[slot] = new Addr(bytes);
                } else if (resizes) {
                    blocks[slot].realloc(bytes);
                } else {
                    blocks[slot].free();
                    blocks[slot] = null;
                }
            }
        } catch (ShMemException e) {
            throw new IllegalStateException(e);
        }
        for (Addr block : blocks) {
            if (block != null) {
                block.free();
            }
        }
    }

    private static Setting setting(String name, int room, int different, int bytes) throws ShMemException {
        Addr[] arrays = new Addr[ARRAYS];
        for (int i = 0; i < ARRAYS; i++) {
            arrays[i] = i < different ? Addr.zeroed(bytes) : arrays[0];
        }
        return new Setting(name, room, arrays);
    }

    private void warmUp(Family f, Setting s) throws InterruptedException {
        long[][] owns = {new long[1], new long[SCATTER]};
        for (int i = 0; (f.kind.isForBothPEs() || peer == 1) && i < WARM_UP_CALLS; i++) {
            f.body.run(s.arrays, owns[i % 2], 10);
            if (i % (WARM_UP_CALLS / 2) == WARM_UP_CALLS / 2 - 1) {
                Thread.sleep(WARM_UP_MILLISECONDS);
            }
        }
    }

    private void measure(String name, Family f, Setting s, int bytes) {
        int n = 2 + (f.kind == Kind.STRIDED ? 1 << 20 : 8 << 20) / (bytes + (f.kind.isForBothPEs() ? 8192 : 512));
        long[] own = new long[bytes / Long.BYTES];
        for (long start = System.nanoTime(); !f.kind.isForBothPEs() && peer == 1 && System.nanoTime() - start < REHEARSAL; ) {
            f.body.run(s.arrays, own, n);
        }
        double best = Double.POSITIVE_INFINITY;
        for (int round = 0; round < ROUNDS; round++) {
            ShMem.barrierAll();
            long start = System.nanoTime();
            if (f.kind.isForBothPEs() || peer == 1) {
                f.body.run(s.arrays, own, n);
            }
            ShMem.quiet();
            best = Math.min(best, (System.nanoTime() - start) / (double) n);
        }
        if (peer == 1) {
            System.out.printf(Locale.ROOT, "%s %.2f%n", name, best);
        }
    }

    private void measureAll(String[] prefixes) throws ShMemException, InterruptedException {
        List<Setting> settings = List.of(setting("one", LARGEST, 1, LARGEST), setting("many", 8 << 10, ARRAYS, 200_000), setting("small", SMALL, ARRAYS, SMALL));
        for (Family f : families) {
            boolean isWarm = false;
            for (Setting s : f.kind.isForBothPEs() ? settings.subList(0, 1) : settings) {
                for (int bytes : Arrays.copyOf(SIZES, f.kind.hasSizes() ? SIZES.length : 1)) {
                    String name = f.name + "/" + bytes + "/" + s.name + (f.kind == Kind.COPY && bytes >= PLAIN_COPY ? "*" : "");
                    if (bytes <= s.room && Arrays.stream(prefixes).anyMatch(name::startsWith)) {
                        if (!isWarm) {
                            warmUp(f, s);
                            isWarm = true;
                        }
                        measure(name, f, s, bytes);
                    }
                }
            }
        }
    }

    public static void main(String[] args) throws ShMemException, InterruptedException {
        ShMem.startPEs(0);
        if (ShMem.getNumPEs() != 2) {
            throw new IllegalStateException("the sweep needs two PEs");
        }
        new Sweep().measureAll(String.join("", args).split(","));
    }
}
