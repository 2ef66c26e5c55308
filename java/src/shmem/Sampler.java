package shmem;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Finds the sites of one thread's calls. It walks the stack at each call for as long as that takes a small share of the
 * thread's time, and otherwise after random gaps. A profile credits the calls in a gap to the site that was found before it.
 * The checker is told that site too, as a guess.
 */
final class Sampler {
    /** In nanoseconds: the time for walks that a thread starts with and may save up, and that at which it walks at each call again. */
    private static final long MOST_CREDIT = 10_000_000, AMPLE_CREDIT = 500_000;
    /** A thread earns one such share of its time, beyond so many nanoseconds a call. In a tight loop it earns none, and the JIT has no walks to compile. */
    private static final int CREDIT_SHARE = 32, TIGHT_LOOP = 2000;
    /** A walk is charged no more, as the thread has lost its core or loaded classes. A call that takes longer is walked afterwards. */
    private static final long LONG_TIME = 200_000;
    /** A gap has up to one such share of a method's calls so far, and no more than the other. */
    private static final int GAP_SHARE = 16, LONGEST_GAP = 1 << 18;
    /** For the checker, so many calls of each method are walked whatever that costs: at first, and after any line is first seen. */
    private static final int FIRST_WALKS = 1000, NEW_LINE_WALKS = 64;

    /** So many threads start with all of that credit and those walks. Later ones get ever less, as a program may start one for each task. */
    private static final int FULL_SHARES = 4;
    private static final AtomicInteger STARTED = new AtomicInteger();

    private static final Thread FIRST_THREAD = Thread.currentThread();
    private static final Sampler FIRST = new Sampler();
    private static final ThreadLocal<Sampler> OTHERS = new ThreadLocal<>();

    /** What a thread knows of its calls of one method. */
    static final class Method {
        final String name;
        final long bare;
        /** The site that was found last, and its tally if {@link Counts} may add to that. */
        long site;
        ByteBuffer tally;
        /** The calls of the gap, those that are left of it, and all before it. */
        int gap, left;
        long calls;
        /** For the checker: the name of the calls in the gap, and how many walks come before any gap. */
        long guess;
        int owed;
        /** Stands for the method of that name which acts on the caller's own copy. */
        Method local;

        Method(String name, int owed) {
            this.name = name;
            this.owed = owed;
            bare = Names.bare(name);
        }

        /** Keeps a sample in C from standing for calls that Near has done, in a fraction of that time. */
        void settle() {
            if (tally != null) {
                tally.putLong(C.TALLY_ACCOUNTED, tally.getLong(C.TALLY_CALLS));
            }
        }
    }

    private final HashMap<String, Method> methods = new HashMap<>();
    private final HashSet<Long> checkedSites = new HashSet<>();
    private final Method[] recent = new Method[256];
    /** Such a thread moves between those of the system, each of which has tallies of its own. */
    private final boolean isVirtual = Thread.currentThread().getClass().getName().endsWith("VirtualThread");
    private final int divisor = 1 + STARTED.getAndIncrement() / FULL_SHARES;
    private long credit = MOST_CREDIT / divisor, creditedAt = System.nanoTime();

    ByteBuffer accounts;
    /** Between {@link Trace#begin} and {@link Trace#end}. */
    boolean inWhole;

    /** The call in progress, if it is recorded. */
    private Method current;
    private boolean hasWalked, mayTakeLong;

    static Sampler own() {
        if (Thread.currentThread() == FIRST_THREAD) {
            return FIRST;
        }
        Sampler own = OTHERS.get();
        if (own == null) {
            own = new Sampler();
            OTHERS.set(own);
        }
        return own;
    }

    Method method(String name) {
        Method m = recent[name.hashCode() & 255];
        return m != null && m.name == name ? m : find(name); // names are constants
    }

    private Method find(String name) {
        Method m = methods.get(name);
        if (m == null) {
            m = new Method(name, FIRST_WALKS / divisor);
            methods.put(name, m);
        }
        recent[name.hashCode() & 255] = m;
        return m;
    }

    /** Returns the name for a call that goes through C. End must follow that. */
    long begin(String name, boolean mayTakeLong) {
        return begin(method(name), mayTakeLong);
    }

    /** Is begin for a load or a store of the caller's own copy, which only the checker hears of. */
    long nameLocal(String name) {
        Method m = method(name);
        if (m.local == null) {
            m.local = new Method(name, FIRST_WALKS / divisor);
        }
        return begin(m.local, false);
    }

    private long begin(Method m, boolean mayTakeLong) {
        m.settle();
        current = m;
        this.mayTakeLong = mayTakeLong;
        if (mayTakeLong) {
            earn(1);
        }
        hasWalked = m.left == 0 || Trace.walksAll || mayTakeLong && credit >= AMPLE_CREDIT;
        if (!hasWalked) {
            m.left--;
            return Trace.checked ? m.guess : Trace.traced ? m.bare : m.site; // an event that names a wrong line would mislead
        }
        earn(m.gap);
        m.site = Names.here(m.name);
        credit = Math.max(credit - Math.min(earn(1), LONG_TIME), 0);
        boolean owesMore = Trace.checked && followLines(m);
        m.calls += m.gap - m.left + 1;
        m.gap = credit > 0 || owesMore ? 0 : ThreadLocalRandom.current().nextInt((int) Math.min(m.calls / GAP_SHARE, LONGEST_GAP) + 1);
        m.left = m.gap;
        return m.site;
    }

    /** Follows a walk, and reports whether the method's next call needs one too. A new line suggests that the program has moved on. */
    private boolean followLines(Method walked) {
        walked.guess = Names.guessFrom(walked.site);
        if (checkedSites.add(walked.site)) {
            for (Method named : methods.values()) {
                for (Method m = named; m != null; m = m.local) {
                    m.gap -= m.left;
                    m.left = 0;
                    m.owed = Math.max(m.owed, NEW_LINE_WALKS);
                }
            }
        }
        return walked.owed > 0 && --walked.owed > 0;
    }

    /** Returns the time since it was last called, in which there were at least so many calls. */
    private long earn(long calls) {
        long passed = System.nanoTime() - creditedAt;
        creditedAt += passed;
        credit = Math.min(credit + Math.max(passed - calls * TIGHT_LOOP, 0) / CREDIT_SHARE, MOST_CREDIT);
        return passed;
    }

    void end() {
        Method m = current;
        current = null;
        if (!Counts.ON || m == null) {
            return;
        }
        if (hasWalked) {
            ByteBuffer tally = noteWalk(Library.creditLast(0));
            m.tally = isVirtual ? null : tally;
        } else if (mayTakeLong && earn(1) > LONG_TIME) {
            noteWalk(Library.creditLast(Names.here(m.name)));
        }
    }

    private ByteBuffer noteWalk(long address) {
        if (address == 0) {
            return null;
        }
        if (accounts == null) {
            accounts = Library.wrap(Library.accounts(), Job.size * C.ACCOUNT_SIZE).order(ByteOrder.nativeOrder());
        }
        ByteBuffer tally = Library.wrap(address, C.TALLY_SIZE).order(ByteOrder.nativeOrder());
        Counts.raise(tally, C.TALLY_WALKED, 1);
        return tally;
    }
}
