import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ShortBuffer;
import shmem.Addr;
import shmem.ShMem;

/** Makes each kind of small put and get. See words_test.go. */
public class Program {
    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        Addr word = new Addr(8), signal = Addr.zeroed(8);
        int last = ShMem.getNumPEs() - 1;
        if (ShMem.getMyPE() == last) {
            Field address = Buffer.class.getDeclaredField("address");
            address.setAccessible(true);
            System.out.println(ProcessHandle.current().pid() + " " + address.getLong(word.asByteBuffer()));
        }
        if (ShMem.getMyPE() == 0) {
            takeSteps(word, signal, last);
        }
        ShMem.barrierAll();
    }

    private static void takeSteps(Addr word, Addr signal, int pe) throws IOException {
        step("putByte", () -> word.putByte((byte) 1, pe));
        step("putShort", () -> word.putShort((short) 1, pe));
        step("putInt", () -> word.putInt(1, pe));
        step("putDouble", () -> word.putDouble(1, pe));
        step("getByte", () -> word.getByte(pe));
        step("getShort", () -> word.getShort(pe));
        step("getFloat", () -> word.getFloat(pe));
        step("getLong", () -> word.getLong(pe));
        step("put long[1]", () -> word.putLong(new long[1], pe));
        step("put float[2]", () -> word.putFloat(new float[2], pe));
        step("put strided int", () -> word.iPutInt(new int[1], 2, 2, 1, pe));
        step("get double[1]", () -> word.getDouble(new double[1], pe));
        step("get int[2]", () -> word.getInt(new int[2], pe));
        step("get strided int", () -> word.iGetInt(new int[1], 2, 2, 1, pe));
        for (int n : new int[] {1, 2, 4, 8}) {
            ByteBuffer unaligned = ByteBuffer.allocateDirect(n + 1).slice(1, n);
            step("put bytes " + n, () -> word.putByte(new byte[n], pe));
            step("put unaligned bytes " + n, () -> word.putByte(unaligned, pe));
            step("put bytes and signal " + n, () -> word.putSignalByte(new byte[n], signal, 1, ShMem.SIGNAL_ADD, pe));
            step("get bytes " + n, () -> word.getByte(new byte[n], pe));
            step("get unaligned bytes " + n, () -> word.getByte(unaligned, pe));
        }
        for (int n : new int[] {1, 2, 4}) {
            ShortBuffer swapped = ByteBuffer.allocateDirect(2 * n).order(ByteOrder.BIG_ENDIAN).asShortBuffer();
            step("put shorts " + n, () -> word.putShort(new short[n], pe));
            step("put swapped shorts " + n, () -> word.putShort(swapped, pe));
            step("get shorts " + n, () -> word.getShort(new short[n], pe));
            step("get swapped shorts " + n, () -> word.getShort(swapped, pe));
        }
        step("done", () -> {});
    }

    private static void step(String name, Runnable operation) throws IOException {
        System.in.read();
        operation.run();
        ShMem.quiet();
        System.out.println(name);
    }
}
