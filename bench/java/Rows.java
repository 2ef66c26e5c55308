import java.util.Arrays;
import java.util.Locale;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import shmem.*;

/**
 * Times some of the rows of bench/c/rows.c on two PEs. Transfers are to and from Java arrays.
 *
 * <p>PE 0 prints each row's name and its nanoseconds per operation, the best of several rounds
 * after a warm-up. A wrong result ends the job.
 */
public class Rows {
    private static final int ROUNDS = 7, WARM_UP_CALLS = 3000, MIB_WORDS = 1 << 17, SPREAD = 1024;

    private final int rank = ShMem.getMyPE(), peer = 1 - rank;
    private final Addr data = new Addr(MIB_WORDS * Long.BYTES), flag = new Addr(Long.BYTES);
    private final long[] own = new long[MIB_WORDS];
    private long tally;

    private Rows() throws ShMemException {}

    private static long original(long pe, long i) {
        return (pe + 1 << 32) + i;
    }

    private void reset() {
        ShMem.barrierAll();
        Arrays.setAll(own, i -> original(rank, i));
        data.putLong(own, rank);
        flag.putLong(tally = 0);
        ShMem.barrierAll();
    }

    private void putOne(int n) {
        for (int i = 0; i < n; i++) {
            data.putLongAt(i & SPREAD - 1, i, peer);
        }
    }

    private void getOne(int n) {
        long total = 0;
        for (int i = 0; i < n; i++) {
            total += data.getLongAt(i & SPREAD - 1, peer);
        }
        tally = total;
    }

    private boolean gotAll(int n) {
        long want = 0;
        for (int i = 0; i < n; i++) {
            want += original(1, i % SPREAD);
        }
        return tally == want;
    }

    private void putMiB(int n) {
        for (int i = 0; i < n; i++) {
            data.putLong(own, peer);
            ShMem.quiet();
        }
    }

    private void getMiB(int n) {
        for (int i = 0; i < n; i++) {
            data.getLong(own, peer);
        }
    }

    private void fetchAdd(int n) {
        long total = 0;
        for (int i = 0; i < n; i++) {
            total += flag.fAddLong(1, peer);
        }
        tally += total;
    }

    private void compareSwap(int n) {
        long next = tally;
        for (int i = 0; i < n; i++) {
            next += flag.cSwapLong(next, next + 1, peer) == next ? 1 : 0;
        }
        tally = next;
    }

    private void pingPong(int n) {
        for (int i = 0; i < n; i++) {
            long ball = ++tally;
            if (rank == 0) {
                flag.setLong(ball, 1);
            }
            flag.waitUntilLong(ShMem.CMP_EQ, ball);
            if (rank == 1) {
                flag.setLong(ball, 0);
            }
        }
    }

    private void barrier(int n) {
        for (int i = 0; i < n; i++) {
            ShMem.barrierAll();
        }
    }

    private boolean barrierDelivers(int n) {
        data.putLong(n, peer);
        ShMem.barrierAll();
        return data.getLong() == n;
    }

    private enum Who { FIRST_PE, BOTH_PES }

    private void measure(String name, int n, Who who, IntConsumer run, IntPredicate ok) {
        boolean takesPart = who == Who.BOTH_PES || rank == 0;
        reset();
        for (int i = 0; takesPart && i < WARM_UP_CALLS; i++) {
            run.accept(Math.max(n / 400, 1));
        }
        reset();
        double best = Double.POSITIVE_INFINITY;
        for (int round = 0; round < ROUNDS; round++) {
            ShMem.barrierAll();
            long start = System.nanoTime();
            if (takesPart) {
                run.accept(n);
            }
            ShMem.quiet();
            best = Math.min(best, (System.nanoTime() - start) / (double) n);
        }
        ShMem.barrierAll();
        if (takesPart && !ok.test(n)) {
            throw new AssertionError(name + " went wrong");
        }
        if (rank == 0) {
            System.out.printf(Locale.ROOT, "%s %.2f%n", name, best);
        }
    }

    private void measureAll() {
        int last = MIB_WORDS - 1;
        measure("p", 400_000, Who.FIRST_PE, this::putOne, n -> data.getLongAt((n - 1) % SPREAD, peer) == n - 1);
        measure("g", 400_000, Who.FIRST_PE, this::getOne, this::gotAll);
        measure("put1m_quiet", 200, Who.FIRST_PE, this::putMiB, n -> data.getLongAt(last, peer) == original(rank, last));
        measure("get1m", 200, Who.FIRST_PE, this::getMiB, n -> own[last] == original(peer, last));
        measure("fetch_add", 200_000, Who.FIRST_PE, this::fetchAdd, n -> tally == (long) ROUNDS * n * (ROUNDS * n - 1) / 2);
        measure("compare_swap", 200_000, Who.FIRST_PE, this::compareSwap, n -> tally == ROUNDS * n);
        measure("ping_pong", 20_000, Who.BOTH_PES, this::pingPong, n -> flag.getLong() == ROUNDS * n);
        measure("barrier", 20_000, Who.BOTH_PES, this::barrier, this::barrierDelivers);
    }

    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        if (ShMem.getNumPEs() != 2) {
            throw new IllegalStateException("the rows need two PEs");
        }
        new Rows().measureAll();
    }
}
