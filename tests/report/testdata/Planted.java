import shmem.Addr;
import shmem.ShMem;

/** PE 1 is late for one barrier, and one line makes nearly all the calls. */
public class Planted {
    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE(), next = (me + 1) % ShMem.getNumPEs();
        Addr counter = Addr.zeroed(8);
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 2000; i++) {
                counter.fAddLong(1, next); // hot
            }
            ShMem.barrierAll();
            if (me == 1) {
                Thread.sleep(250);
            }
            ShMem.barrierAll(); // late
        }
    }
}
