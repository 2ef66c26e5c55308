import java.util.Arrays;
import shmem.*;

/** Each PE fills its copy of a block, and gets its neighbour's into an array. */
public class Neighbour {
    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE();
        int[] theirs = new int[4];
        try (Addr multiples = new Addr(theirs.length * Integer.BYTES)) {
            for (int i = 0; i < theirs.length; i++) {
                multiples.putIntAt(i, (i + 1) * (me + 1));
            }
            ShMem.barrierAll();
            multiples.getInt(theirs, (me + 1) % ShMem.getNumPEs());
        }
        if (me == 0) {
            System.out.println("My neighbour has " + Arrays.toString(theirs));
        }
    }
}
