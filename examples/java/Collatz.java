import shmem.*;

/** The PEs share a search for the longest Collatz sequence, and reduce their findings. */
public class Collatz {
    private static final int LIMIT = 10_000;

    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        long most = 0;
        for (int start = 1 + ShMem.getMyPE(); start < LIMIT; start += ShMem.getNumPEs()) {
            most = Math.max(most, steps(start));
        }
        try (Addr record = new Addr(Long.BYTES)) {
            record.putLong(most);
            record.maxReduceLong(record, 1, Team.world());
            if (ShMem.getMyPE() == 0) {
                System.out.println("No start below " + LIMIT + " takes more than " + record.getLong() + " steps");
            }
        }
    }

    private static int steps(long x) {
        int steps = 0;
        for (; x != 1; steps++) {
            x = x % 2 == 0 ? x / 2 : 3 * x + 1;
        }
        return steps;
    }
}
