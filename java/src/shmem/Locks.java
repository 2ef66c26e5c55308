package shmem;

/** The C library's locks, with a record of who holds them, so that misuse can throw. */
final class Locks {
    private Locks() {}

    static void set(String method, Location lock) {
        lock.word(method, 0, Long.BYTES);
        if (lock.block.lockHolders().get(lock.offset) == Thread.currentThread()) {
            throw Misuse.state(method, "this thread holds the lock already");
        }
        lock.own(method, C.shmem_set_lock, 0, Long.BYTES, 0, 0);
        lock.block.lockHolders().put(lock.offset, Thread.currentThread());
    }

    /** Takes the lock unless it is busy, and reports whether it was. */
    static boolean test(String method, Location lock) {
        boolean busy = lock.own(method, C.shmem_test_lock, 0, Long.BYTES, 0, 0) != 0;
        if (!busy) {
            lock.block.lockHolders().put(lock.offset, Thread.currentThread());
        }
        return busy;
    }

    static void clear(String method, Location lock) {
        lock.word(method, 0, Long.BYTES);
        if (lock.block.lockHolders().remove(lock.offset) == null) {
            throw Misuse.state(method, "this PE does not hold the lock");
        }
        lock.own(method, C.shmem_clear_lock, 0, Long.BYTES, 0, 0);
    }
}
