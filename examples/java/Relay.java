import shmem.*;

/** A baton goes round the PEs three times, and counts its hops. */
public class Relay {
    private static final int LAPS = 3;

    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE(), n = ShMem.getNumPEs();
        try (Addr baton = Addr.zeroed(Integer.BYTES)) {
            for (int hops = me; hops < LAPS * n; hops += n) {
                baton.waitUntilInt(ShMem.CMP_EQ, hops);
                baton.setInt(hops + 1, (me + 1) % n);
            }
            if (me == 0) {
                baton.waitUntilInt(ShMem.CMP_EQ, LAPS * n);
                System.out.println("The baton is back after " + baton.getInt() + " hops");
            }
        }
    }
}
