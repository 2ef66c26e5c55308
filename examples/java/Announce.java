import java.nio.charset.StandardCharsets;
import shmem.*;

/** PE 0 sends a text to every PE, with its length as the signal. They read it through a view. */
public class Announce {
    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE(), n = ShMem.getNumPEs();
        try (Addr inbox = new Addr(256); Addr length = Addr.zeroed(Long.BYTES)) {
            if (me == 0) {
                byte[] text = "lunch is at noon".getBytes(StandardCharsets.UTF_8);
                for (int pe = 0; pe < n; pe++) {
                    inbox.putSignalByte(text, length, text.length, ShMem.SIGNAL_SET, pe);
                }
            }
            int bytes = (int) length.signalWaitUntil(ShMem.CMP_NE, 0);
            if (me == n - 1) {
                System.out.println("PE " + me + " hears that " + StandardCharsets.UTF_8.decode(inbox.asByteBuffer(bytes)));
            }
        }
    }
}
