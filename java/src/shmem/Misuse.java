package shmem;

import java.util.Locale;

/** Makes the exceptions for misuse, out of line. */
final class Misuse {
    private Misuse() {}

    static IllegalArgumentException argument(String method, String format, Object... values) {
        return new IllegalArgumentException(message(method, format, values));
    }

    static IllegalStateException state(String method, String format, Object... values) {
        return new IllegalStateException(message(method, format, values));
    }

    static IndexOutOfBoundsException range(String method, String format, Object... values) {
        return new IndexOutOfBoundsException(message(method, format, values));
    }

    static <T> T nonNull(String method, String name, T value) {
        if (value == null) {
            throw new NullPointerException(Job.describe(method, name + " is null"));
        }
        return value;
    }

    static long nonNegative(String method, String name, long value) {
        if (value < 0) {
            throw argument(method, "the %s %d is negative", name, value);
        }
        return value;
    }

    private static String message(String method, String format, Object... values) {
        return Job.describe(method, String.format(Locale.ROOT, format, values));
    }
}
