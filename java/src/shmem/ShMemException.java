package shmem;

/** Says that the job lacks something that a call needs, such as memory. */
public final class ShMemException extends Exception {
    private static final long serialVersionUID = 1L;

    /**
     * Makes an exception.
     *
     * @param message the cause
     */
    public ShMemException(String message) {
        super(message);
    }
}
