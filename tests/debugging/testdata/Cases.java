import shmem.*;

/** Sends messages with a flag, which is faulty unless the argument is "fixed", or hangs if it is "stuck". */
public class Cases {
    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE();
        Addr data = Addr.zeroed(Integer.BYTES), flag = Addr.zeroed(Integer.BYTES);
        if (args[0].equals("stuck")) {
            System.out.println(me + " " + ProcessHandle.current().pid());
            if (me == 0) flag.waitUntilInt(ShMem.CMP_EQ, 7);
            ShMem.barrierAll();
        }
        for (int round = 1; round <= 100; round++) {
            if (me == 0) {
                data.putInt(round, 1);
                if (args[0].equals("fixed")) ShMem.fence();
                flag.setInt(round, 1);
            } else {
                flag.waitUntilInt(ShMem.CMP_EQ, round);
                if (data.getInt() != round) ShMem.globalExit(3);
            }
            ShMem.barrierAll();
        }
    }
}
