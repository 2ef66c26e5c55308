package shmem;

/** Has the C library record calls under the names of the methods that made them, for a trace, a profile or the checker. */
final class Trace {
    /** These turn false when a trace reaches its limit. C then ignores a begin that has no end. */
    static boolean on, traced;
    /** Written once, before the job runs. */
    static boolean checked, keepsSites;
    /** The checker gets the true line of every call, at a few microseconds each. */
    static boolean walksAll;

    private Trace() {}

    static void start() {
        checked = Library.checked();
        keepsSites = Library.traced() || Counts.ON;
        walksAll = checked && (keepsSites || "all".equals(System.getProperty(C.LINES_PROPERTY)));
        follow();
    }

    static void follow() {
        traced = Library.traced();
        on = traced || checked || Counts.ON;
    }

    /** Is {@link Library#call}, while this is on. */
    static long call(String method, int function, int pe, long a, long b, long c, long d, long e, long f, long g, long h) {
        Sampler own = Sampler.own();
        if (own.inWhole) {
            return Library.invoke(function, pe, a, b, c, d, e, f, g, h);
        }
        long result = Library.invokeAs(own.begin(method, pe == Library.NO_PE), function, pe, a, b, c, d, e, f, g, h);
        own.end();
        return result;
    }

    /** Starts the one event of a method that may make any number of calls into C. It must be followed by end. */
    static void begin(String method, int category, int pe, long bytes) {
        if (on) {
            Sampler own = Sampler.own();
            Library.beginWhole(own.begin(method, pe == C.TRACE_NONE || bytes > C.TALLY_SHORT_BYTES), category, pe, bytes);
            own.inWhole = true;
        }
    }

    /** Is begin, for calls that the binding makes for itself. */
    static void beginUnrecorded() {
        if (on) {
            Library.beginWhole(0, C.TRACE_SETUP, C.TRACE_NONE, C.TRACE_NONE);
            Sampler.own().inWhole = true;
        }
    }

    static void end() {
        if (on) {
            Sampler own = Sampler.own();
            Library.endWhole();
            own.inWhole = false;
            own.end();
        }
    }

    /** Tells the checker of a store to the caller's own copy before it happens, or of a load afterwards. */
    static void noteOwn(String method, long address, int bytes, boolean stores) {
        if (checked) {
            Library.noteOwn(walksAll ? Names.here(method) : Sampler.own().nameLocal(method), address, bytes, stores);
        }
    }
}
