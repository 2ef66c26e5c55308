import shmem.Addr;
import shmem.ShMem;
import shmem.ShMemException;

/** Allocates too much, and then as much as it can. See filelimit_test.go. */
public class Program {
    public static void main(String[] args) throws ShMemException {
        int fitting = Integer.parseInt(args[0]);
        ShMem.startPEs(0);
        int me = ShMem.getMyPE(), next = (me + 1) % ShMem.getNumPEs();
        try {
            new Addr(128 << 20);
        } catch (ShMemException expected) {
            Addr block = new Addr(fitting);
            block.putByteAt(fitting - 1, (byte) (next + 1), next);
            ShMem.barrierAll();
            System.out.println(block.getByteAt(fitting - 1) == me + 1 ? "ok" : "wrong");
        }
    }
}
