package shmem;

import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Has the C library record calls under the names of the methods that made them. */
final class Trace {
    /** It turns false when a trace reaches its limit. C then ignores a begin that has no end. */
    static boolean on;
    /** Written once, before the job runs. In a checked job, the program's lines follow each name. */
    static boolean checked;

    private static final ConcurrentHashMap<String, Long> NAMES = new ConcurrentHashMap<>();

    private Trace() {}

    static void follow() {
        on = Library.traced() || checked;
    }

    /** Starts the one event of a method that may make any number of calls into C. It must be followed by end. */
    static void begin(String method, int category, int pe, long bytes) {
        if (on) {
            Library.beginWhole(nameOf(method), category, pe, bytes);
        }
    }

    /** Is begin, for calls that the binding makes for itself. */
    static void beginUnrecorded() {
        if (on) {
            Library.beginWhole(0, C.TRACE_SETUP, C.TRACE_NONE, C.TRACE_NONE);
        }
    }

    static void end() {
        if (on) {
            Library.endWhole();
        }
    }

    private static String callersLines() {
        return StackWalker.getInstance().walk(frames -> frames
                .dropWhile(frame -> frame.getClassName().startsWith("shmem."))
                .limit(2)
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .collect(Collectors.joining("\n")));
    }

    /** Tells the checker of a store to the caller's own copy before it happens, or of a load afterwards. */
    static void noteOwn(String method, long address, int bytes, boolean stores) {
        if (checked) {
            Library.noteOwn(nameOf(method), address, bytes, stores);
        }
    }

    static long nameOf(String method) {
        String text = checked ? method + " " + callersLines() : method;
        Long name = NAMES.get(text);
        if (name == null) { // threads that race make one each, and either will do
            name = Library.newName(text);
            if (name == 0) {
                throw new OutOfMemoryError(Job.describe(method, "no native memory for its name in the trace"));
            }
            NAMES.put(text, name);
        }
        return name;
    }
}
