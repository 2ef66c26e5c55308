/* The native methods of shmem.Library. */
#ifndef FARSIDE_JAVA_LIBRARY_H
#define FARSIDE_JAVA_LIBRARY_H

#include <jni.h>
#include <stdint.h>
#include <string.h>

#define NATIVE(result, name, ...) JNIEXPORT result JNICALL Java_shmem_Library_##name(JNIEnv *env, jclass library, ##__VA_ARGS__)

static inline void *to_pointer(jlong address) { return (void *)(intptr_t)address; }
static inline jlong from_pointer(const void *pointer) { return (jlong)(intptr_t)pointer; }

#define BY_BITS(type, integer)                                                                    \
    static inline type to_##type(jlong bits) {                                                    \
        type value;                                                                               \
        memcpy(&value, &(integer){(integer)bits}, sizeof value);                                  \
        return value;                                                                             \
    }                                                                                             \
    static inline jlong from_##type(type value) {                                                 \
        integer bits;                                                                             \
        memcpy(&bits, &value, sizeof bits);                                                       \
        return bits;                                                                              \
    }

BY_BITS(float, jint)
BY_BITS(double, jlong)

#endif
