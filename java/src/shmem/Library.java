package shmem;

import java.nio.ByteBuffer;

/**
 * The one way into the C library. Whatever {@link Near} does not do passes through {@link #call}.
 *
 * <p>The library ends the job on misuse, so callers check every argument first. No Java object
 * crosses over, so a blocked call holds nothing that the garbage collector needs.
 */
final class Library {
    static final int NO_PE = -1;

    private Library() {}

    /**
     * Calls a function listed in {@link C} on behalf of a public method.
     *
     * <p>Its parameter {@code pe} comes from pe, and the others from a to h in order, floats as
     * their bits. Those that describe a collective have positions of their own: see {@link Group#call}.
     */
    static long call(String method, int function, int pe, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (Trace.on) {
            return Trace.call(method, function, pe, a, b, c, d, e, f, g, h);
        }
        return invoke(function, pe, a, b, c, d, e, f, g, h);
    }

    static long call(String method, int function, int pe, long a, long b, long c) {
        return call(method, function, pe, a, b, c, 0, 0, 0, 0, 0);
    }

    static long call(String method, int function) {
        return call(method, function, NO_PE, 0, 0, 0);
    }

    static native long invoke(int function, int pe, long a, long b, long c, long d, long e, long f, long g, long h);

    /** Is invoke, for a call that is recorded under one of the {@link Names}. */
    static native long invokeAs(long name, int function, int pe, long a, long b, long c, long d, long e, long f, long g, long h);

    /** Returns the {@link C#CHECKSUM} that the native library was built with. */
    static native int checksum();

    static native int firstNear();

    static native int directPEs();

    static native boolean allDirect();

    static native long doorbells();

    static native void ring(long doorbell);

    static native int pollsPerYield();

    static native long asked();

    static native void setFailedPolls(int count);

    /** Returns where the first PE of this host has its copy of a block. */
    static native long firstCopy(long block);

    /** Returns the distance from one copy of a block to the next. */
    static native long stride(long block);

    /** The address must not be 0, and bytes must be positive. */
    static native ByteBuffer wrap(long address, int bytes);

    static native long malloc(long bytes);

    static native void free(long address);

    /** Has {@link Job#flushStreams} called when the job ends before its time. */
    static native void flushAtEnding(Class<Job> job);

    static native boolean traced();

    static native boolean profiled();

    static native boolean checked();

    static native void noteOwn(long name, long address, int bytes, boolean stores);

    /** Reports whether a tool is attached to one of the library's probes. */
    static native boolean probed();

    /** Returns a name that is never freed, or 0 if there is no memory for it. */
    static native long newName(String text, String stack);

    /** Returns the tally of the call that has just ended, or 0. Unless the name is 0, that call counts under it from now on. */
    static native long creditLast(long name);

    /** Returns the calling thread's, once it has a tally. */
    static native long accounts();

    static native void beginWhole(long name, int category, int pe, long bytes);

    static native void endWhole();
}
