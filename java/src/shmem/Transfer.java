package shmem;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A put or get of count elements between a buffer and a PE.
 *
 * <p>On the fast path they are copied once, straight to or from that PE. Otherwise they pass
 * through a stage in native memory: C may block, so it cannot be lent an array, and a direct
 * buffer's memory may be unmapped under it.
 */
final class Transfer {
    /** A copy delays the garbage collector, so a long one is cut into pieces of so many bytes. */
    static final int PIECE = 16 << 20;
    private static final int STAGE = 1 << 20;

    private enum Kind { CONTIGUOUS, STRIDED }

    private final String method;
    private final Kind kind;
    private final boolean isPut;
    private final Element type;
    private final Buffer buffer;
    private final int count, localStride, remoteStride, pe;

    private Transfer(String method, Kind kind, boolean isPut, Element type, Buffer buffer, int count, int localStride,
            int remoteStride, int pe) {
        Job.requirePE(method, pe);
        StaleViews.refuse(method, buffer);
        if (!isPut && buffer.isReadOnly()) {
            throw Misuse.argument(method, "the target buffer is read-only");
        }
        this.method = method;
        this.kind = kind;
        this.isPut = isPut;
        this.type = type;
        this.buffer = buffer.limit() == buffer.capacity() ? buffer : buffer.duplicate().clear();
        this.count = count;
        this.localStride = localStride;
        this.remoteStride = remoteStride;
        this.pe = pe;
    }

    static Transfer put(String method, Element type, Buffer source, int pe) {
        return new Transfer(method, Kind.CONTIGUOUS, true, type, source, source.capacity(), 1, 1, pe);
    }

    static Transfer get(String method, Element type, Buffer target, int pe) {
        return new Transfer(method, Kind.CONTIGUOUS, false, type, target, target.capacity(), 1, 1, pe);
    }

    static Transfer iPut(String method, Element type, Buffer source, int tst, int sst, int len, int pe) {
        checkStrides(method, source, sst, tst, len);
        return new Transfer(method, Kind.STRIDED, true, type, source, len, sst, tst, pe);
    }

    static Transfer iGet(String method, Element type, Buffer target, int tst, int sst, int len, int pe) {
        checkStrides(method, target, tst, tst, len);
        return new Transfer(method, Kind.STRIDED, false, type, target, len, tst, sst, pe);
    }

    private static void checkStrides(String method, Buffer local, int localStride, int tst, int len) {
        if (Misuse.nonNegative(method, "count", len) > 1 && tst == 0) {
            throw Misuse.argument(method, "the stride tst is 0, so the elements overlap");
        }
        if (len > 1 && localStride < 0) {
            throw Misuse.argument(method, "the array or buffer has the stride %d, and nothing lies before its start", localStride);
        }
        if (span(len, localStride) > local.capacity()) {
            throw Misuse.range(method, "%d elements with a stride of %d are outside an array or buffer of %d",
                    len, localStride, local.capacity());
        }
    }

    /** Returns the number of elements from the lowest of n to the highest. */
    private static long span(int n, int stride) {
        return n == 0 ? 0 : Math.abs((n - 1L) * stride) + 1;
    }

    /** Returns how many elements the lowest of n lies before the first. */
    private static long descent(int n, int stride) {
        return n > 0 && stride < 0 ? span(n, stride) - 1 : 0;
    }

    void run(int function, Location location, long index) {
        long span = span(count, remoteStride), descent = descent(count, remoteStride);
        Location lowest = descent == 0 ? location : location.back(method, descent, type.width);
        long near = lowest.nearUnlessProbed(index, span, type.width, pe);
        long address = near != 0 ? 0 : lowest.symmetric(method, index, span, type.width);
        beginEvent();
        try {
            if (near != 0) {
                copyNear(near + descent * type.width);
            } else {
                runInC(function, location, address + descent * type.width, null);
            }
        } finally {
            Trace.end();
        }
    }

    /** Comes after every check, as a refused transfer is not traffic. */
    private void beginEvent() {
        Trace.begin(method, isPut ? C.TRACE_PUT : C.TRACE_GET, pe, (long) count * type.width);
    }

    /** What follows a put, at an address that C knows. */
    private record Signal(int function, long address, long value, int op) {}

    void runWithSignal(int function, int signalFunction, Location location, Location signal, long value, int op) {
        long word = signal.word(method, 0, Long.BYTES);
        if (!Words.isSignalOp(op)) {
            throw Misuse.argument(method, "%d is not one of the SIGNAL_ constants", op);
        }
        long address = location.symmetric(method, 0, count, type.width);
        beginEvent();
        try {
            putAndSignal(function, signalFunction, location, address, signal, word, value, op);
        } finally {
            Trace.end();
        }
    }

    private void putAndSignal(int function, int signalFunction, Location location, long address, Location signal, long word, long value, int op) {
        long near = location.nearUnlessProbed(0, count, type.width, pe);
        long nearWord = signal.nearUnlessProbed(0, 1, Long.BYTES, pe);
        if (near != 0 && nearWord != 0) {
            copyNear(near);
            Words.signal(nearWord, value, op, pe);
            return;
        }
        signal.block.pin(method);
        try {
            runInC(function, location, address, new Signal(signalFunction, word, value, op));
        } finally {
            signal.block.unpin();
        }
    }

    private void copyNear(long address) {
        long bytes = (long) count * type.width;
        if (Words.isWord(bytes) && (count == 1 || remoteStride == 1)) {
            copyWord(address, (int) bytes);
            return;
        }
        long step = (long) remoteStride * type.width;
        int most = (int) Math.max(PIECE / Math.max(Math.abs(step), type.width), 1);
        for (int done = 0, n; done < count; done += n) {
            n = Math.min(most, count - done);
            copy(address + done * step, remoteStride, done, n);
        }
    }

    private void copyWord(long address, int bytes) {
        ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        if (isPut) {
            type.copy(type.view(word), 0, 1, buffer, 0, localStride, count);
            Words.storeWord(address, bytes, word.getLong(0));
        } else {
            word.putLong(0, Words.loadWord(address, bytes));
            type.copy(buffer, 0, localStride, type.view(word), 0, 1, count);
        }
    }

    /** Copies between native memory and the n elements of the buffer that follow those done. */
    private void copy(long address, int stride, int done, int n) {
        int first = (int) descent(n, stride);
        Buffer memory = type.view(Memory.view(address - first * type.width, (int) span(n, stride) * type.width));
        if (isPut) {
            type.copy(memory, first, stride, buffer, done * localStride, localStride, n);
        } else {
            type.copy(buffer, done * localStride, localStride, memory, first, stride, n);
        }
    }

    private void runInC(int function, Location location, long address, Signal signal) {
        int most = Math.min(count, STAGE / type.width);
        long stage = 0;
        location.block.pin(method);
        try {
            stage = Memory.allocate(method, (long) most * type.width);
            int done = 0;
            do {
                int n = Math.min(most, count - done);
                long remote = address + (long) done * remoteStride * type.width;
                if (isPut) {
                    copy(stage, 1, done, n);
                }
                if (signal != null && done + n == count) {
                    putLast(signal, remote, stage, n);
                } else {
                    move(function, remote, stage, n);
                }
                if (!isPut) {
                    copy(stage, 1, done, n);
                }
                done += n;
            } while (done < count);
        } finally {
            Library.free(stage);
            location.block.unpin();
        }
    }

    private void move(int function, long remote, long stage, int n) {
        long dest = isPut ? remote : stage, source = isPut ? stage : remote;
        if (kind == Kind.STRIDED) {
            Library.call(method, function, pe, dest, source, isPut ? remoteStride : 1, isPut ? 1 : remoteStride, n, 0, 0, 0);
        } else {
            Library.call(method, function, pe, dest, source, n);
        }
    }

    private void putLast(Signal signal, long remote, long stage, int n) {
        if (n < count) { // a signal vouches only for its own piece
            Near.fence(method);
        }
        Library.call(method, signal.function, pe, remote, stage, n, signal.address, signal.value, signal.op, 0, 0);
    }
}
