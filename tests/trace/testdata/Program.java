import shmem.Addr;
import shmem.ShMem;
import shmem.Team;

/** Makes traffic that the tests know. */
public class Program {
    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE(), next = (me + 1) % ShMem.getNumPEs();
        Addr data = Addr.zeroed(2 << 20), flag = Addr.zeroed(8);
        if (args.length > 0) {
            count(data);
            return;
        }
        data.putLong(42, next);
        data.putLong(43, me);
        data.getLong(next);
        data.putLong(new long[200_000], next); // more than C is given at a time
        data.getInt(new int[5], me);
        data.putSignalLong(new long[3], flag, 1, ShMem.SIGNAL_ADD, next);
        flag.waitUntilLong(ShMem.CMP_EQ, 1);
        data.fAddLong(1, next);
        ShMem.quiet();
        ShMem.barrierAll();
        Team all = Team.world().splitStrided(0, 1, ShMem.getNumPEs());
        all.translatePE(me, Team.world()); // a query, which is not in the trace
        all.barrier();
        data.collectLong(data.slice(1024), 2, all);
        data.free();
    }

    private static void count(Addr data) {
        int calls = 150_000;
        for (int i = 0; i < calls; i++) {
            data.fAddLong(1, i % ShMem.getNumPEs());
        }
        ShMem.barrierAll();
        if (data.getLong(ShMem.getMyPE()) != calls) {
            throw new AssertionError("an atomic is lost");
        }
        if (ShMem.getMyPE() == 0) {
            System.out.println("counted");
        }
    }
}
