package shmem;

import java.nio.ByteBuffer;

/**
 * An offset in a block, with the checks on what lies there. Elements have a width in bytes, and
 * an index counts them from the offset.
 */
final class Location {
    /** No block has this many bytes, and sums of a few such cannot overflow. */
    private static final int SIZE_BITS = 56;

    final Block block;
    final long offset;
    /** Where the block starts for local accesses: in this PE's copy, or in the one that getAddr named. */
    private final long start;
    private final boolean symmetric;
    private final int nearCount;
    /** The offset's low bits. All are set if only local accesses are allowed, so that one comparison tests for both. */
    private final byte misalignment;

    Location(Block block, long offset) {
        this(block, offset, block.address, true);
    }

    private Location(Block block, long offset, long start, boolean symmetric) {
        this.block = block;
        this.offset = offset;
        this.start = start;
        this.symmetric = symmetric;
        nearCount = symmetric ? Near.count : 0;
        misalignment = symmetric ? (byte) offset : -1;
    }

    Location slice(String method, long at) {
        block.requireLive(method);
        if (at < 0 || at > block.size) {
            throw Misuse.range(method, "offset %d is outside a block of %d bytes", at, block.size);
        }
        return new Location(block, at, start, symmetric);
    }

    /** Returns the location that lies count elements before this one. */
    Location back(String method, long count, int width) {
        block.requireLive(method);
        if (count > offset / width) {
            throw Misuse.range(method, "%d elements of %d bytes before offset %d are outside the block", count, width, offset);
        }
        return new Location(block, offset - count * width, start, symmetric);
    }

    /** Returns the same location in a PE's copy, for local accesses only. */
    Location on(String method, int pe) throws ShMemException {
        Job.requirePE(method, pe);
        long copy = call(method, C.shmem_ptr, pe, symmetricBlock(method).address, 0, 0);
        if (copy == 0) {
            throw new ShMemException(Job.describe(method, "the memory of PE " + pe + " cannot be loaded and stored from here"));
        }
        Memory.cover(copy, block.size);
        return new Location(block, offset, copy, false);
    }

    boolean isAccessible(String method, int pe) {
        return call(method, C.shmem_addr_accessible, pe, block.address, 0, 0) != 0 && symmetric;
    }

    /** Returns the bytes from here to the end of the block. */
    long room(String method) {
        block.requireLive(method);
        return Math.max(block.size - offset, 0);
    }

    Block symmetricBlock(String method) {
        if (!symmetric) {
            throw Misuse.state(method, "an Addr from getAddr allows only local accesses");
        }
        block.requireLive(method);
        return block;
    }

    boolean fits(long index, long count, int width) {
        return (index | count) >>> SIZE_BITS == 0 && offset + (index + count) * width <= block.reach;
    }

    /** Returns the address of some elements on a PE if the fast path may use them, or else 0. */
    long near(long index, long count, int width, int pe) {
        return Near.on ? locate(index, count, width, pe) : 0;
    }

    /** Is near, for a caller that traces the call by itself. */
    long nearUnlessProbed(long index, long count, int width, int pe) {
        return Near.probed || Trace.checked ? 0 : locate(index, count, width, pe);
    }

    private long locate(long index, long count, int width, int pe) {
        int localRank = pe - Near.first;
        if (localRank >= 0 && localRank < nearCount && fits(index, count, width)) {
            return block.firstCopy + localRank * block.stride + offset + index * width;
        }
        return 0;
    }

    /** Is near, for one element that must be aligned. */
    long nearWord(long index, int width, int pe) {
        return (offset & width - 1) == 0 ? near(index, 1, width, pe) : 0;
    }

    /** Reports whether the fast path may wait for one of the caller's own elements, in {@link Block#own}. */
    boolean canWatch(long index, int width) {
        return Near.on && (misalignment & width - 1) == 0 && index >>> SIZE_BITS == 0 && offset + index * width + width <= block.own.limit();
    }

    /** Is near, for count elements that are stride apart, here and in an array or a buffer of the given length. It leaves out those that need one store together. */
    long nearStrided(int count, int stride, int localStride, int length, int width, int pe) {
        boolean isRight = count > 0 && stride > 0 && localStride > 0 && (count - 1L) * localStride < length;
        boolean makesAWord = count > 1 && stride == 1 && Words.isWord((long) count * width);
        return isRight && !makesAWord ? nearRun(0, (count - 1L) * stride + 1, width, pe) : 0;
    }

    /** Is nearWord, for a run that {@link Runs} can copy. */
    long nearRun(long index, long count, int width, int pe) {
        boolean suits = count > 0 && count * width <= Transfer.PIECE;
        return suits && (offset & width - 1) == 0 ? near(index, count, width, pe) : 0;
    }

    /** Returns the address of some elements for a local access. */
    long local(String method, long index, long count, int width) {
        if (!fits(index, count, width)) {
            throw outside(method, index, count, width);
        }
        return start + offset + index * width;
    }

    private RuntimeException outside(String method, long index, long count, int width) {
        block.requireLive(method);
        Misuse.nonNegative(method, "count", count);
        return Misuse.range(method, "%d elements of %d bytes at index %d from offset %d are outside a block of %d bytes",
                count, width, index, offset, block.size);
    }

    /** Returns the address by which C knows some elements. */
    long symmetric(String method, long index, long count, int width) {
        symmetricBlock(method);
        return local(method, index, count, width);
    }

    /** Is symmetric, for one element that must be aligned. */
    long word(String method, long index, int width) {
        long address = symmetric(method, index, 1, width);
        if (offset % width != 0) {
            throw Misuse.argument(method, "offset %d is misaligned: it must be a multiple of %d", offset, width);
        }
        return address;
    }

    /** Puts or gets one element through C. */
    long single(String method, int function, long index, int width, int pe, long bits) {
        Job.requirePE(method, pe);
        return call(method, function, pe, symmetric(method, index, 1, width), bits, 0);
    }

    long atomic(String method, int function, long index, int width, int pe, long a, long b) {
        Job.requirePE(method, pe);
        return call(method, function, pe, word(method, index, width), a, b);
    }

    /** Calls a function that takes one of this PE's elements, and up to two values. */
    long own(String method, int function, long index, int width, long a, long b) {
        block.allowWatching();
        return call(method, function, Library.NO_PE, word(method, index, width), a, b);
    }

    long compare(String method, int function, long index, int width, int cond, long value) {
        if (cond < ShMem.CMP_EQ || cond > ShMem.CMP_LE) {
            throw Misuse.argument(method, "%d is not one of the CMP_ constants", cond);
        }
        return own(method, function, index, width, cond, value);
    }

    private long call(String method, int function, int pe, long a, long b, long c) {
        block.pin(method);
        try {
            return Library.call(method, function, pe, a, b, c);
        } finally {
            block.unpin();
        }
    }

    ByteBuffer view(String method, long count, int width) {
        long address = local(method, 0, count, width);
        if (count * width > Integer.MAX_VALUE) {
            throw Misuse.argument(method, "a buffer cannot span %d bytes; give a count, for less than 2 GiB", count * width);
        }
        return Memory.view(address, (int) count * width);
    }
}
