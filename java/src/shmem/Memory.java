package shmem;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Native memory by address. A buffer cannot pass 2 GiB, so there is a window for each GiB of the
 * address space that is in use, which reaches a GiB further.
 *
 * <p>A window spans unmapped memory too: callers check their bounds. A free unmaps
 * nothing, so an access that races with it cannot fault.
 */
final class Memory {
    /** JNI forbids a buffer at address 0, so a window is cut from one that starts so many bytes before it. */
    private static final int LEAD = 4096;
    /** So many bytes can be reached through the window of any address. */
    static final int WINDOW_REACH = (1 << 30) - LEAD;

    private static final int WINDOW_BITS = 30;
    /** Linux gives out higher addresses only on request. */
    private static final int ADDRESS_BITS = 48;
    private static final ByteBuffer[] WINDOWS = new ByteBuffer[1 << ADDRESS_BITS - WINDOW_BITS];
    private static final VarHandle WINDOW = MethodHandles.arrayElementVarHandle(ByteBuffer[].class);

    static {
        // HotSpot inlines no method whose signature has a class that is not loaded. Each access by a VarHandle would make
        // two calls to read a buffer's field for memory segments, which few programs use. This loads the class of every field.
        Buffer.class.getDeclaredFields();
    }

    private Memory() {}

    /** Makes the windows for a range, which must come before any other use of it. */
    static void cover(long address, long bytes) {
        for (int i = (int) (address >>> WINDOW_BITS); i <= address + bytes >>> WINDOW_BITS; i++) {
            if ((ByteBuffer) WINDOW.getAcquire(WINDOWS, i) == null) {
                ByteBuffer window = Library.wrap(((long) i << WINDOW_BITS) - LEAD, Integer.MAX_VALUE).position(LEAD).slice();
                WINDOW.setRelease(WINDOWS, i, window.order(ByteOrder.nativeOrder()));
            }
        }
    }

    static ByteBuffer window(long address) {
        return WINDOWS[(int) (address >>> WINDOW_BITS) & WINDOWS.length - 1];
    }

    static int index(long address) {
        return (int) address & (1 << WINDOW_BITS) - 1;
    }

    static ByteBuffer view(long address, int bytes) {
        ByteBuffer view = bytes <= WINDOW_REACH ? window(address).slice(index(address), bytes) : Library.wrap(address, bytes);
        return view.order(ByteOrder.nativeOrder());
    }

    /** Returns private memory, for {@link Library#free}. */
    static long allocate(String method, long bytes) {
        long address = Library.malloc(Math.max(bytes, 1));
        if (address == 0) {
            throw new OutOfMemoryError(Job.describe(method, "no native memory for " + bytes + " bytes"));
        }
        cover(address, bytes);
        return address;
    }
}
