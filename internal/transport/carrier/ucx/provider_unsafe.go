package ucx

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#cgo noescape fs_ucx_send
#cgo nocallback fs_ucx_send
#include "worker.h"
*/
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/fabric/native"
)

// These fail to compile if C's constants differ.
var (
	_ [fabric.HeadSize]byte     = [C.FS_UCX_HEAD_SIZE]byte{}
	_ [fabric.MaxTransfers]byte = [C.FS_UCX_TRANSFERS]byte{}
)

// A worker and its endpoints live in C's memory, as UCX keeps pointers to them.
type (
	provider struct {
		worker   *C.fs_ucx_worker
		traits   fabric.Traits
		messages [][]byte
	}
	endpoint struct{ c *C.fs_ucx_endpoint }
	region   struct {
		worker *C.fs_ucx_worker
		handle C.ucp_mem_h
		key    []byte // the address, and then UCX's own key
	}
	remoteKey struct {
		handle  C.ucp_rkey_h
		address uint64
	}
)

func handleOf(p unsafe.Pointer) C.uintptr_t { return C.uintptr_t(uintptr(p)) }

func statusError(status C.ucs_status_t) error {
	if status == C.UCS_OK {
		return nil
	}
	return fmt.Errorf("UCX: %s", C.GoString(C.fs_ucx_describe(status)))
}

func loadLibrary(name string) error {
	if err := native.Load(name, func(library unsafe.Pointer) string { return C.GoString(C.fs_ucx_bind(library)) }); err != nil {
		return fmt.Errorf("cannot load UCX: %w", err)
	}
	return nil
}

func minorVersion() int { return int(C.fs_ucx_minor_version()) }

func start(traits fabric.Traits) (_ fabric.Provider, err error) {
	w := native.New[C.fs_ucx_worker]()
	native.WithoutSignals(func() { err = statusError(C.fs_ucx_start(w, C.size_t(traits.MaxBody), C.bool(traits.OneSided))) })
	if err != nil {
		C.fs_ucx_stop(w)
		return nil, fmt.Errorf("cannot start %w", err)
	}
	traits.FD = int(w.fd)
	return &provider{worker: w, traits: traits}, nil
}

func (p *provider) Traits() fabric.Traits { return p.traits }
func (p *provider) Arm() bool             { return bool(C.fs_ucx_arm(p.worker)) }
func (p *provider) Err() error            { return statusError(p.worker.status) }

func (p *provider) Address() []byte {
	return C.GoBytes(unsafe.Pointer(p.worker.address), C.int(p.worker.address_length))
}

func (p *provider) Close(isConnecting bool) {
	if !isConnecting { // or else UCX 1.13 aborts the process
		C.fs_ucx_stop(p.worker)
	}
}

func (p *provider) Poll(turns int) (messages [][]byte, moved bool) {
	if !C.fs_ucx_poll(handleOf(unsafe.Pointer(p.worker)), C.int(turns)) {
		return nil, false
	}
	p.messages = p.messages[:0]
	for _, m := range unsafe.Slice(p.worker.inbox, p.worker.lent) {
		p.messages = append(p.messages, unsafe.Slice((*byte)(m.bytes), m.length))
	}
	return p.messages, true
}

func (p *provider) Connect(address []byte) (_ fabric.Endpoint, err error) {
	e := endpoint{native.New[C.fs_ucx_endpoint]()}
	native.WithoutSignals(func() { err = statusError(C.fs_ucx_connect(p.worker, e.c, unsafe.Pointer(&address[0]))) })
	if err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (p *provider) Register(memory []byte, _ bool) (fabric.Region, error) {
	r, address := &region{worker: p.worker}, mem.Address(memory)
	registered := C.fs_ucx_register(p.worker, C.uintptr_t(address), C.size_t(len(memory)))
	if err := statusError(registered.status); err != nil {
		return nil, err
	}
	defer C.fs_ucx_release_key(registered.key)
	r.handle = registered.handle
	r.key = append(binary.LittleEndian.AppendUint64(nil, uint64(address)), unsafe.Slice((*byte)(registered.key), registered.key_length)...)
	return r, nil
}

func (r *region) Key() []byte { return r.key }
func (r *region) Close()      { C.fs_ucx_deregister(r.worker, r.handle) }
func (k *remoteKey) Close()   { C.fs_ucx_forget(k.handle) }

func (e endpoint) Pending() int     { return int(e.c.pending) }
func (e endpoint) Unfinished() uint { return uint(e.c.unfinished) }
func (e endpoint) Err() error       { return statusError(e.c.status) }
func (e endpoint) Close()           { C.fs_ucx_disconnect(e.c) }

func (e endpoint) Send(head *[fabric.HeadSize]byte, body []byte) {
	C.fs_ucx_send(handleOf(unsafe.Pointer(e.c)), (*C.uint8_t)(&head[0]), (*C.uint8_t)(unsafe.SliceData(body)), C.size_t(len(body)))
}

func (e endpoint) Import(key []byte) (fabric.Key, error) {
	const addressSize = 8
	if len(key) <= addressSize {
		return nil, errors.New("UCX: a key is cut short")
	}
	var handle C.ucp_rkey_h
	if err := statusError(C.fs_ucx_import(e.c, (*C.uint8_t)(&key[addressSize]), &handle)); err != nil {
		return nil, err
	}
	return &remoteKey{handle, binary.LittleEndian.Uint64(key)}, nil
}

func (e endpoint) Start(t fabric.Transfer) {
	key, local := t.Key.(*remoteKey), C.ucp_mem_h(nil)
	if t.Region != nil {
		local = t.Region.(*region).handle
	}
	C.fs_ucx_transfer(handleOf(unsafe.Pointer(e.c)), C.unsigned(t.Slot), C.bool(t.IsPut), C.uintptr_t(mem.Address(t.Local)), C.size_t(len(t.Local)), handleOf(unsafe.Pointer(local)),
		C.uint64_t(key.address+uint64(t.Offset)), handleOf(unsafe.Pointer(key.handle)))
}
