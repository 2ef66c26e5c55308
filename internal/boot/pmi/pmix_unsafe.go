package pmi

// #include "pmix_calls.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

const (
	pmixWholeJob   = C.PX_RANK_WILDCARD
	pmixLocalPeers = C.PX_LOCAL_PEERS
)

func pmixLoad() error {
	runtime.LockOSThread() // the cause belongs to the thread
	defer runtime.UnlockOSThread()
	if cause := C.px_load(); cause != nil {
		return errors.New(C.GoString(cause))
	}
	return nil
}

func pmixInit() (rank, size int, err error) {
	var cRank, cSize C.uint32_t
	// PMIx's thread takes the name of the one that starts it, and must not pass for one of a C program's.
	started := make(chan error)
	go func() { started <- pmixError("PMIx_Init", C.px_init(&cRank)) }()
	if err = <-started; err == nil {
		err = pmixError("PMIx_Get", C.px_job_size(&cSize))
	}
	return int(cRank), int(cSize), err
}

func pmixIsInitialized() bool { return C.px_initialized() != 0 }

// pmixInitAgain stores the process's name, a pmix_proc_t in C's memory.
func pmixInitAgain(name unsafe.Pointer) error { return pmixError("PMIx_Init", C.px_init_again(name)) }

func pmixGet(rank uint32, key string) (string, error) {
	cKey := C.CString(key)
	defer C.free(unsafe.Pointer(cKey))
	var text *C.char
	status := C.px_get_text(C.uint32_t(rank), cKey, &text)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text), pmixError("PMIx_Get", status)
}

func pmixPublish(key, text string) error {
	cKey, cText := C.CString(key), C.CString(text)
	defer C.free(unsafe.Pointer(cKey))
	defer C.free(unsafe.Pointer(cText))
	return pmixError("PMIx_Put", C.px_publish(cKey, cText))
}

func pmixFence() error { return pmixError("PMIx_Fence", C.px_fence()) }

func pmixFinalize() error { return pmixError("PMIx_Finalize", C.px_finalize()) }

func pmixError(call string, status C.int) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("%s returned %s", call, C.GoString(C.px_describe(status)))
}
