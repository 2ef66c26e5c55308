import java.util.Arrays;
import shmem.*;

/** With a strided put, each PE writes one column of a matrix on PE 0. */
public class Columns {
    private static final int ROWS = 2;

    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        int me = ShMem.getMyPE(), n = ShMem.getNumPEs();
        try (Addr matrix = new Addr(ROWS * n * Short.BYTES)) {
            short[] column = {(short) me, (short) (10 * me)};
            matrix.slice(me * Short.BYTES).iPutShort(column, n, 1, ROWS, 0);
            ShMem.barrierAll();
            for (int i = 0; me == 0 && i < ROWS; i++) {
                short[] row = new short[n];
                matrix.getShortAt(i * n, row, 0);
                System.out.println(Arrays.toString(row));
            }
        }
    }
}
