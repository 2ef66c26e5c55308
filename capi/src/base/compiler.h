/* Hints to the compiler. */
#ifndef FARSIDE_COMPILER_H
#define FARSIDE_COMPILER_H

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define INLINE static inline __attribute__((always_inline))
/* The general model calls a function at each use. This one needs the library's
 * thread-local data to stay small, as dlopen has little room for it. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#endif
