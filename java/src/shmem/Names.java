package shmem;

import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The names under which the C library records calls: of a method, and of the lines that lead to it. */
final class Names {
    /** So many lines tell the checker where a call is. */
    private static final int CHECKED_FRAMES = 2;

    private static final ConcurrentHashMap<String, Long> KNOWN = new ConcurrentHashMap<>();
    private static final ConcurrentHashMap<Long, Long> GUESSES = new ConcurrentHashMap<>();

    private Names() {}

    /** Returns a name without lines. */
    static long bare(String method) {
        return of(method, method, "");
    }

    /** Returns that of the call in progress, which takes microseconds. */
    static long here(String method) {
        return StackWalker.getInstance().walk(new Walk(method));
    }

    /** Returns the name that tells the checker of a call which is only guessed to be where {@link #here} found another. */
    static long guessFrom(long name) {
        return GUESSES.getOrDefault(name, name); // one without lines guesses nothing
    }

    /** As a lambda, it would add to the start of each PE. */
    private record Walk(String method) implements Function<Stream<StackFrame>, Long> {
        @Override
        public Long apply(Stream<StackFrame> stream) {
            StringBuilder text = new StringBuilder(method), stack = new StringBuilder();
            Iterator<StackFrame> frames = stream.iterator();
            for (int found = 0; found < (Trace.keepsSites ? C.SITE_FRAMES : CHECKED_FRAMES) && frames.hasNext(); ) {
                StackFrame frame = frames.next();
                if (frame.getClassName().startsWith("shmem.")) {
                    continue;
                }
                String file = frame.getFileName();
                stack.append(frame.getClassName()).append('.').append(frame.getMethodName()).append('\t');
                stack.append(file == null ? "" : file).append('\t').append(Math.max(frame.getLineNumber(), 0)).append('\n');
                if (Trace.checked && found < CHECKED_FRAMES) {
                    text.append(found == 0 ? ' ' : '\n').append(file).append(':').append(frame.getLineNumber());
                }
                found++;
            }
            return of(method, text.toString(), stack.toString());
        }
    }

    private static long of(String method, String text, String stack) {
        String key = text + '\0' + stack;
        Long name = KNOWN.get(key);
        if (name == null) { // threads that race make one each, and either will do
            name = Library.newName(text, stack);
            if (name == 0) {
                throw new OutOfMemoryError(Job.describe(method, "no native memory for its name in the trace"));
            }
            if (text.startsWith(method + ' ') && !stack.isEmpty()) {
                GUESSES.put(name, of(method, method + ' ' + C.GUESSED_LINE + text.substring(method.length() + 1).split("\n")[0], ""));
            }
            KNOWN.put(key, name);
        }
        return name;
    }
}
