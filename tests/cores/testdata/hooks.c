/* What the compiler's thread instrumentation calls, in place of the sanitizer's runtime. */
#include <string.h>

#include "../program/library.h"

static __thread struct request request;

void tell_model(enum report what, const void *address, uintptr_t number) { request.report(request.rank, what, (uintptr_t)address, number); }

void enter(const struct request *r) {
    request = *r;
    perform(request);
}

#define PLAIN(bytes)                                                  \
    void __tsan_read##bytes(void *p) { tell_model(READS, p, bytes); } \
    void __tsan_write##bytes(void *p) { tell_model(WRITES, p, bytes); }
PLAIN(1) PLAIN(2) PLAIN(4) PLAIN(8) PLAIN(16)

void __tsan_read_range(void *p, long bytes) { tell_model(READS, p, bytes); }
void __tsan_write_range(void *p, long bytes) { tell_model(WRITES, p, bytes); }
void *__tsan_memcpy(void *to, void *from, size_t bytes) { return tell_model(READS, from, bytes), tell_model(WRITES, to, bytes), memcpy(to, from, bytes); }
void *__tsan_memset(void *to, int byte, size_t bytes) { return tell_model(WRITES, to, bytes), memset(to, byte, bytes); }
void __tsan_atomic_thread_fence(int order) {}
void __tsan_func_entry(void *caller) {}
void __tsan_func_exit(void) {}
void __tsan_init(void) {}

#define WRITTEN(p) (tell_model(WRITES, p, sizeof *p), p)
#define ATOMIC(bits, type)                                                                                                     \
    type __tsan_atomic##bits##_load(type *p, int order) { return tell_model(READS, p, sizeof *p), __atomic_load_n(p, order); } \
    void __tsan_atomic##bits##_store(type *p, type v, int order) { __atomic_store_n(WRITTEN(p), v, order); }                   \
    type __tsan_atomic##bits##_fetch_add(type *p, type v, int order) { return __atomic_fetch_add(WRITTEN(p), v, order); }      \
    type __tsan_atomic##bits##_exchange(type *p, type v, int order) { return __atomic_exchange_n(WRITTEN(p), v, order); }
ATOMIC(32, uint32_t) ATOMIC(64, uint64_t)
