#include "library.h"

#include <stdlib.h>

#include "exports/binding.h"

NATIVE(jint, firstNear) { return (jint)farside_binding().first_near; }
NATIVE(jint, directPEs) { return (jint)farside_binding().direct_pes; }
NATIVE(jboolean, allDirect) { return farside_binding().all_direct; }
NATIVE(jlong, doorbells) { return from_pointer(farside_binding().doorbells); }
NATIVE(void, ring, jlong doorbell) { farside_binding().ring(to_pointer(doorbell)); }
NATIVE(jint, pollsPerYield) { return (jint)farside_binding().polls_per_yield; }
NATIVE(jlong, asked) { return from_pointer(farside_binding().asked); }
NATIVE(void, setFailedPolls, jint count) { farside_binding().set_failed_polls((unsigned)count); }

NATIVE(jlong, firstCopy, jlong block) {
    size_t stride;
    return from_pointer(farside_binding().first_copy(to_pointer(block), &stride));
}

NATIVE(jlong, stride, jlong block) {
    size_t stride;
    farside_binding().first_copy(to_pointer(block), &stride);
    return (jlong)stride;
}

NATIVE(jobject, wrap, jlong address, jint bytes) { return (*env)->NewDirectByteBuffer(env, to_pointer(address), bytes); }
NATIVE(jlong, malloc, jlong bytes) { return from_pointer(malloc((size_t)bytes)); }
NATIVE(void, free, jlong address) { free(to_pointer(address)); }

static JavaVM *machine;
static jclass job_class;

static void flush_streams(void) {
    JNIEnv *env;
    if ((*machine)->AttachCurrentThreadAsDaemon(machine, (void **)&env, NULL) != JNI_OK) return;
    (*env)->CallStaticVoidMethod(env, job_class, (*env)->GetStaticMethodID(env, job_class, "flushStreams", "()V"));
    (*env)->ExceptionClear(env);
    (*machine)->DetachCurrentThread(machine);
}

NATIVE(void, flushAtEnding, jclass job) {
    if ((*env)->GetJavaVM(env, &machine) == JNI_OK && (job_class = (*env)->NewGlobalRef(env, job))) farside_binding().flush_at_ending(flush_streams);
}

NATIVE(jboolean, traced) { return farside_binding().traced; }
NATIVE(jboolean, profiled) { return farside_binding().profiled; }
NATIVE(jboolean, checked) { return farside_binding().checked; }
NATIVE(jboolean, probed) { return __atomic_load_n(farside_binding().probes, __ATOMIC_RELAXED) != 0; }

static size_t size_of(JNIEnv *env, jstring text) { return (size_t)(*env)->GetStringUTFLength(env, text) + 1; }

static const char *copy_text(JNIEnv *env, char *to, jstring text) {
    (*env)->GetStringUTFRegion(env, text, 0, (*env)->GetStringLength(env, text), to);
    return to;
}

NATIVE(jlong, newName, jstring text, jstring stack) {
    struct call_name *name = calloc(1, sizeof *name + size_of(env, text) + size_of(env, stack));
    if (!name) return 0;
    char *after = (char *)(name + 1);
    *name = (struct call_name){copy_text(env, after, text), copy_text(env, after + size_of(env, text), stack)};
    return from_pointer(name);
}

NATIVE(jlong, creditLast, jlong name) { return from_pointer(farside_binding().credit_last(to_pointer(name))); }
NATIVE(jlong, accounts) { return from_pointer(farside_binding().accounts); }

NATIVE(jlong, invoke, jint function, jint pe, jlong a, jlong b, jlong c, jlong d, jlong e, jlong f, jlong g, jlong h);

NATIVE(jlong, invokeAs, jlong name, jint function, jint pe, jlong a, jlong b, jlong c, jlong d, jlong e, jlong f, jlong g, jlong h) {
    static void (*_Atomic rename_next)(struct call_name *); /* the whole binding takes longer to get than a short call */
    if (!rename_next) rename_next = farside_binding().rename_next;
    rename_next(to_pointer(name));
    return Java_shmem_Library_invoke(env, library, function, pe, a, b, c, d, e, f, g, h);
}

NATIVE(void, beginWhole, jlong name, jint category, jint pe, jlong bytes) { farside_binding().begin_whole(to_pointer(name), category, pe, bytes); }
NATIVE(void, noteOwn, jlong name, jlong address, jint bytes, jboolean stores) {
    static void (*_Atomic note_own_access)(const char *, const void *, size_t, bool);
    if (!note_own_access) note_own_access = farside_binding().note_own_access;
    note_own_access(((struct call_name *)to_pointer(name))->text, to_pointer(address), (size_t)bytes, stores);
}

NATIVE(void, endWhole) { farside_binding().end_whole(); }
