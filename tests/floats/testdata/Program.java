import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import shmem.Addr;
import shmem.ShMem;
import shmem.Team;

/** Reduces the rows of a file. See floats_test.go. */
public class Program {
    private interface Reduction {
        void run(Addr target, Addr source, long count, Team team);
    }

    private static double[] row;
    private static Addr values;

    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(Path.of(args[0]))).order(ByteOrder.nativeOrder());
        row = new double[file.capacity() / Double.BYTES / ShMem.getNumPEs()];
        file.asDoubleBuffer().get(row.length * ShMem.getMyPE(), row);
        values = new Addr(row.length * Double.BYTES);
        for (int arg = 1; arg < args.length; arg++) {
            int bytes = Integer.parseInt(args[arg]);
            reduce("float sum", Float.BYTES, bytes, Addr::sumReduceFloat);
            reduce("float prod", Float.BYTES, bytes, Addr::prodReduceFloat);
            reduce("float max", Float.BYTES, bytes, Addr::maxReduceFloat);
            reduce("float min", Float.BYTES, bytes, Addr::minReduceFloat);
            reduce("double sum", Double.BYTES, bytes, Addr::sumReduceDouble);
            reduce("double prod", Double.BYTES, bytes, Addr::prodReduceDouble);
            reduce("double max", Double.BYTES, bytes, Addr::maxReduceDouble);
            reduce("double min", Double.BYTES, bytes, Addr::minReduceDouble);
        }
    }

    private static void reduce(String name, int width, int bytes, Reduction reduction) {
        for (int i = 0; i < row.length; i++) {
            if (width == Float.BYTES) {
                values.putFloatAt(i, (float) row[i]);
            } else {
                values.putDoubleAt(i, row[i]);
            }
        }
        for (int i = 0; i < row.length; i += bytes / width) {
            Addr piece = values.slice(i * width);
            reduction.run(piece, piece, Math.min(bytes / width, row.length - i), Team.world());
        }
        StringBuilder line = new StringBuilder(name + " " + bytes);
        for (int i = 0; i < row.length; i++) {
            double result = width == Float.BYTES ? values.getFloatAt(i) : values.getDoubleAt(i);
            line.append(' ').append(Long.toHexString(Double.doubleToRawLongBits(result)));
        }
        if (ShMem.getMyPE() == ShMem.getNumPEs() - 1) {
            System.out.println(line);
        }
    }
}
