/**
 * OpenSHMEM for Java. A job is several processes, called PEs, that run one program. Together they
 * allocate symmetric blocks: each PE owns a copy, and any PE can read, write and atomically update
 * any copy.
 *
 * <p>Start with {@link shmem.ShMem#startPEs}, and allocate with {@link shmem.Addr}. A collective
 * call must be made by all PEs of the job or group, in the same order.
 *
 * <p>Misuse throws an unchecked exception before any data moves, and leaves the PE usable:
 * {@link java.lang.IndexOutOfBoundsException} for a range, {@link java.lang.IllegalStateException}
 * for a call at the wrong time, and {@link java.lang.IllegalArgumentException} or
 * {@link java.lang.NullPointerException} for any other argument. PEs that disagree on a collective
 * end the job.
 */
package shmem;
