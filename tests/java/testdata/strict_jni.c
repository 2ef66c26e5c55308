/* An agent for what the JNI specification forbids and -Xcheck:jni lets pass. It also maps memory
 * around the end of the first GiB, where a JVM rarely has any. Each word there holds its address. */
#include <jvmti.h>
#include <stdint.h>
#include <sys/mman.h>

static jniNativeInterface *original, *strict;

static jobject JNICALL new_direct_byte_buffer(JNIEnv *env, void *address, jlong capacity) {
    if (!address || capacity <= 0 || capacity > INT32_MAX) (*env)->FatalError(env, "bad argument to NewDirectByteBuffer");
    return original->NewDirectByteBuffer(env, address, capacity);
}

static void JNICALL started(jvmtiEnv *tool, JNIEnv *env, jthread thread) {
    (void)thread;
    if ((*tool)->GetJNIFunctionTable(tool, &original) || (*tool)->GetJNIFunctionTable(tool, &strict)) (*env)->FatalError(env, "no JNI table");
    strict->NewDirectByteBuffer = new_direct_byte_buffer;
    if ((*tool)->SetJNIFunctionTable(tool, strict)) (*env)->FatalError(env, "cannot set the JNI table");
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    enum { HALF = 1 << 16 };
    intptr_t *words = (intptr_t *)((1 << 30) - HALF);
    if (mmap(words, 2 * HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != words) return JNI_ERR;
    for (size_t i = 0; i < 2 * HALF / sizeof *words; i++) words[i] = (intptr_t)&words[i];

    jvmtiEnv *tool;
    jvmtiEventCallbacks callbacks = {.VMInit = started};
    return (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2) || (*tool)->SetEventCallbacks(tool, &callbacks, sizeof callbacks) ||
           (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}
