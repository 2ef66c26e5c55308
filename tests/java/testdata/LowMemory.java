import static org.junit.Assert.assertEquals;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import shmem.ShMem;

/** Reads the memory of strict_jni.c. No public method chooses an address, so this uses reflection. */
final class LowMemory {
    private LowMemory() {}

    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        Class<?> memory = Class.forName("shmem.Memory");
        Method cover = memory.getDeclaredMethod("cover", long.class, long.class);
        Method view = memory.getDeclaredMethod("view", long.class, int.class);
        cover.setAccessible(true);
        view.setAccessible(true);
        long address = (1 << 30) - Long.BYTES;
        cover.invoke(null, address, 2 * Long.BYTES);
        // The longer ones lie on both sides of the most that a window reaches.
        for (int bytes : new int[] {2 * Long.BYTES, (1 << 30) - 4096, (1 << 30) - 1, Integer.MAX_VALUE}) {
            ByteBuffer words = (ByteBuffer) view.invoke(null, address, bytes);
            assertEquals(address, words.getLong(0));
            assertEquals(address + Long.BYTES, words.getLong(Long.BYTES));
        }
        System.out.println("ok");
    }
}
