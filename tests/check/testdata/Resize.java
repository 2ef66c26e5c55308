import shmem.*;

/** Puts straight after realloc, which is a barrier. */
public class Resize {
    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        Addr block = Addr.zeroed(16), counter = Addr.zeroed(Integer.BYTES);
        int other = 1 - ShMem.getMyPE();
        for (int i = 0; i < 100; i++) {
            block.realloc(16 + i % 2 * 4);
            block.putInt(new int[4], other);
            counter.fAddInt(1, other);
            counter.addInt(1, other);
        }
    }
}
