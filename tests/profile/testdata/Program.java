import shmem.Addr;
import shmem.ShMem;
import shmem.Team;

/** Makes calls that the tests know, at the lines that its comments name. */
public class Program {
    static Addr data;
    static int next;

    static void send(long value) {
        data.putLongAt(1000, value, next); // put
    }

    static void add() {
        for (int i = 0; i < 1000; i++) {
            data.addLongAt(1001, 1, 0); // add
        }
    }

    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        next = (ShMem.getMyPE() + 1) % ShMem.getNumPEs();
        data = Addr.zeroed(8192);
        for (int i = 0; i < 20000; i++) {
            send(i); // always
            if (i % 2 == 1) {
                send(-i); // odd
            }
            ShMem.fence();
        }
        Thread[] threads = {new Thread(Program::add), new Thread(Program::add), new Thread(Program::add)};
        for (Thread thread : threads) {
            thread.start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        for (int i = 0; i < 10; i++) {
            data.getLong(new long[512], next); // get
        }
        data.slice(8080).sumReduceLong(data.slice(8088), 1, Team.world()); // sum
        for (int i = 0; i < 2000; i++) { // which use up the time for walking the stack
            ShMem.barrierAll();
        }
        if (ShMem.getMyPE() == 1) {
            Thread.sleep(300);
        }
        ShMem.barrierAll(); // late
    }
}
