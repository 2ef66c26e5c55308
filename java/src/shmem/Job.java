package shmem;

import java.io.PrintStream;

/** This process as a PE. */
final class Job {
    /** Written once, before running. */
    static int rank, size;

    private static volatile boolean running, mainThrew;

    /** The program may replace these. */
    private static final PrintStream FIRST_OUT = System.out, FIRST_ERR = System.err;

    private Job() {}

    static synchronized void start() {
        if (running) {
            return;
        }
        Loader.load();
        Library.flushAtEnding(Job.class);
        // The library then finalizes at an exit with status 0, which comes after the shutdown hooks.
        Library.invokeAs(Names.bare("startPEs"), C.start_pes, Library.NO_PE, 0, 0, 0, 0, 0, 0, 0, 0);
        Trace.start();
        if (Counts.ON) { // which was not known before
            Library.creditLast(Names.here("startPEs"));
        }
        Trace.beginUnrecorded();
        rank = (int) Library.call("startPEs", C.shmem_my_pe);
        size = (int) Library.call("startPEs", C.shmem_n_pes);
        Near.start();
        Team.start();
        Tally.start();
        Trace.end();
        exitWhenMainThrows();
        running = true;
    }

    /** The native library calls this. */
    static void flushStreams() {
        for (PrintStream stream : new PrintStream[] {System.out, System.err, FIRST_OUT, FIRST_ERR}) {
            if (stream != null) {
                stream.flush();
            }
        }
    }

    /** Otherwise the JVM would wait for its other threads, and the other PEs for it. */
    private static void exitWhenMainThrows() {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("main")) {
                thread.setUncaughtExceptionHandler(new Exit(thread.getUncaughtExceptionHandler()));
            }
        }
    }

    private record Exit(Thread.UncaughtExceptionHandler usual) implements Thread.UncaughtExceptionHandler {
        @Override
        public void uncaughtException(Thread thread, Throwable thrown) {
            mainThrew = true;
            try {
                usual.uncaughtException(thread, thrown);
            } finally {
                System.exit(1);
            }
        }
    }

    static void requireRunning(String method) {
        if (!running) {
            throw Misuse.state(method, "called before ShMem.startPEs");
        }
    }

    /** A shutdown hook's collective would hold up the exit for ever, or be taken for the one that main never reached. */
    static void requireInStep(String method) {
        if (mainThrew) {
            throw Misuse.state(method, "no collective may start after an exception has left main");
        }
    }

    static void requirePE(String method, int pe) {
        if (pe < 0 || pe >= size) {
            throw Misuse.argument(method, "PE %d is outside a job of %d PEs", pe, size);
        }
    }

    /** Returns a message that names this PE, a method and a cause. */
    static String describe(String method, String cause) {
        return (running ? "PE " + rank + ": " : "") + method + ": " + cause;
    }
}
