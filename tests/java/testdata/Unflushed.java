import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import shmem.*;

/** PE 0 ends the job, while PE 1 waits and PE 2 computes with output in their buffers. */
public class Unflushed {
    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE();
        System.setOut(new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out))));
        if (me > 0) {
            System.out.println("PE " + me);
        }
        ShMem.barrierAll();
        if (me == 0 && args[0].equals("exit")) {
            System.exit(7);
        } else if (me == 0) {
            ShMem.globalExit(7);
        }
        for (StringBuilder text = new StringBuilder(); me == 2; text = new StringBuilder()) {
            text.append(Math.random());
        }
        ShMem.barrierAll();
    }
}
