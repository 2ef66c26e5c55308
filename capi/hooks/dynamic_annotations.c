/* The older annotations, which Abseil, Chromium, Folly and others call. Each starts with the caller's file and line. */
#include "annotate.h"

#define AT_LINE(name, ...) ANNOTATION void name(__attribute__((unused)) const char *file, __attribute__((unused)) int line, ##__VA_ARGS__)
#define GIVES(name) AT_LINE(name, void *object) { GIVE(object); }
#define TAKES(name) AT_LINE(name, void *object) { TAKE(object); }

GIVES(AnnotateHappensBefore) TAKES(AnnotateHappensAfter)
GIVES(WTFAnnotateHappensBefore) TAKES(WTFAnnotateHappensAfter)
GIVES(AnnotateRWLockReleased) TAKES(AnnotateRWLockAcquired)
GIVES(AnnotateCondVarSignal) GIVES(AnnotateCondVarSignalAll) TAKES(AnnotateCondVarWait)
GIVES(AnnotatePCQPut) TAKES(AnnotatePCQGet)

#define REGION(name, ignored) AT_LINE(name##Begin) { BEGIN(ignored); } AT_LINE(name##End) { END(ignored); }

/* As in the thread sanitizer, each of the first two covers both reads and writes. */
REGION(AnnotateIgnoreReads, IGNORE_ACCESSES) REGION(AnnotateIgnoreWrites, IGNORE_ACCESSES) REGION(AnnotateIgnoreSync, IGNORE_ORDER)

#define EXCUSES(name) AT_LINE(name, uintptr_t address, size_t size) { farside_check_excuse(address, size); }
#define EXCUSES_BYTE(name) AT_LINE(name, uintptr_t address) { farside_check_excuse(address, 1); }

EXCUSES(AnnotateBenignRaceSized) EXCUSES(WTFAnnotateBenignRaceSized) EXCUSES_BYTE(AnnotateBenignRace) EXCUSES_BYTE(AnnotateExpectRace)

/* A pool hands out the memory again. */
AT_LINE(AnnotateNewMemory, uintptr_t address, size_t size) { farside_check_forget(address, size, 0); }

/* These change no order and hide no race in the thread sanitizer either. */
NOTHING(AnnotateRWLockCreate) NOTHING(AnnotateRWLockCreateStatic) NOTHING(AnnotateRWLockDestroy) NOTHING(AnnotatePCQCreate) NOTHING(AnnotatePCQDestroy)
NOTHING(AnnotateMutexIsNotPHB) NOTHING(AnnotateMutexIsUsedAsCondVar) NOTHING(AnnotatePublishMemoryRange) NOTHING(AnnotateUnpublishMemoryRange)
NOTHING(AnnotateMemoryIsInitialized) NOTHING(AnnotateMemoryIsUninitialized) NOTHING(AnnotateTraceMemory) NOTHING(AnnotateThreadName)
NOTHING(AnnotateEnableRaceDetection) NOTHING(AnnotateFlushState) NOTHING(AnnotateFlushExpectedRaces) NOTHING(AnnotateNoOp) NOTHING(RunningOnValgrind)

ANNOTATION double ValgrindSlowdown(void) { return 10; }
ANNOTATION const char *ThreadSanitizerQuery(const char *query) { return __builtin_strcmp(query, "pure_happens_before") == 0 ? "1" : "0"; }
