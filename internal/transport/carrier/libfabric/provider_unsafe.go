package libfabric

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#cgo noescape fs_ofi_send
#cgo nocallback fs_ofi_send
#include "worker.h"
*/
import "C"

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/fabric/native"
)

// These fail to compile if C's constants differ.
var (
	_ [fabric.HeadSize]byte     = [C.FS_OFI_HEAD_SIZE]byte{}
	_ [fabric.MaxTransfers]byte = [C.FS_OFI_TRANSFERS]byte{}
)

// A worker and its peers live in C's memory until the provider closes, as libfabric keeps pointers to them.
type (
	provider struct {
		worker    *C.fs_ofi_worker
		traits    fabric.Traits
		addresses map[string]C.fi_addr_t // never removed, as several links may lead to one
		messages  [C.FS_OFI_BATCH][]byte
	}
	endpoint struct{ c *C.fs_ofi_peer }
	region   struct {
		handle *C.struct_fid_mr
		key    remoteKey
	}
	remoteKey struct{ Base, Key uint64 }
)

func handleOf[T any](p *T) C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(p))) }

func describe(status C.int) string { return C.GoString(C.fs_ofi_describe(status)) }

func statusError(status C.int) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("libfabric: %s", describe(status))
}

func loadLibrary(name string) error {
	if err := native.Load(name, func(library unsafe.Pointer) string { return C.GoString(C.fs_ofi_bind(library)) }); err != nil {
		return fmt.Errorf("cannot load libfabric: %w", err)
	}
	return nil
}

// choose returns the first offer of the provider by itself, or else the first with a layer over it.
func choose(offers *C.struct_fi_info, name string) (layered *C.struct_fi_info) {
	for offer := offers; offer != nil; offer = offer.next {
		switch {
		case C.GoString(offer.fabric_attr.name) == "efa-direct": // it neither splits messages nor keeps unexpected ones
		case C.GoString(offer.fabric_attr.prov_name) == name:
			return offer
		case layered == nil:
			layered = offer
		}
	}
	return layered
}

// start returns neither a provider nor an error if the named one offers nothing.
func start(name string, oneSided bool) (fabric.Provider, error) {
	offers := C.fs_ofi_offers((*C.char)(unsafe.Pointer(unsafe.StringData(name+"\x00"))), C.bool(oneSided))
	defer C.fs_ofi_forget(offers)
	offer := choose(offers, name)
	if offer == nil {
		return nil, nil
	}
	name = C.GoString(offer.fabric_attr.prov_name)
	known, w := profiles[name], native.New[C.fs_ofi_worker]()
	w.max_message, w.wants_fd = C.size_t(cmp.Or(known.maxMessage, eagerSize)), C.bool(known.hasFD)
	w.pins = C.bool(!known.isSoftware || offer.domain_attr.mr_mode&C.FI_MR_LOCAL != 0)
	w.next_key = C.uint64_t(rand.Uint64() >> 1) // so that a stray transfer finds no region
	if status := C.fs_ofi_start(w, offer); status != 0 {
		defer C.fs_ofi_stop(w)
		return nil, fmt.Errorf("cannot start libfabric's %s: %s: %s", name, C.GoString(w.step), describe(status))
	}
	return &provider{worker: w, addresses: map[string]C.fi_addr_t{}, traits: fabric.Traits{
		Name: "libfabric's " + name, FD: int(w.fd), MissesWork: !known.showsAll,
		MaxBody: int(w.max_message) - fabric.HeadSize, OneSided: oneSided, Pins: bool(w.pins),
	}}, nil
}

func (p *provider) Traits() fabric.Traits { return p.traits }
func (p *provider) Arm() bool             { return bool(C.fs_ofi_arm(p.worker)) }
func (p *provider) Err() error            { return statusError(p.worker.status) }
func (p *provider) Close(bool)            { native.KeepingHandlers(func() { C.fs_ofi_stop(p.worker) }) }

func (p *provider) Address() []byte {
	return C.GoBytes(unsafe.Pointer(&p.worker.address), C.int(p.worker.address_length))
}

func (p *provider) Poll(turns int) (messages [][]byte, moved bool) {
	if !C.fs_ofi_poll(handleOf(p.worker), C.int(turns)) {
		return nil, false
	}
	for i, m := range p.worker.inbox[:p.worker.lent] {
		p.messages[i] = unsafe.Slice((*byte)(m.iov_base), m.iov_len)
	}
	return p.messages[:p.worker.lent], true
}

func (p *provider) Connect(name []byte) (_ fabric.Endpoint, err error) {
	address, isKnown := p.addresses[string(name)]
	if !isKnown {
		var padded [C.FS_OFI_MAX_ADDRESS + 1]byte // as the library is not told the length
		copy(padded[:C.FS_OFI_MAX_ADDRESS], name)
		native.KeepingHandlers(func() { err = statusError(C.fs_ofi_resolve(p.worker, (*C.uint8_t)(&padded[0]), &address)) })
		if err != nil {
			return nil, err
		}
		p.addresses[string(name)] = address
	}
	peer := native.New[C.fs_ofi_peer]()
	peer.worker, peer.address, peer.next = p.worker, address, p.worker.peers
	p.worker.peers = peer
	return endpoint{peer}, nil
}

func (p *provider) Register(memory []byte, forPeers bool) (fabric.Region, error) {
	r, address, access := &region{}, mem.Address(memory), C.uint64_t(C.FI_READ|C.FI_WRITE)
	if forPeers {
		access = C.FI_REMOTE_READ | C.FI_REMOTE_WRITE
	}
	if err := statusError(C.fs_ofi_register(p.worker, C.uintptr_t(address), C.size_t(len(memory)), access, &r.handle)); err != nil {
		return nil, err
	}
	r.key.Key = uint64(r.handle.key)
	if p.worker.info.domain_attr.mr_mode&C.FI_MR_VIRT_ADDR != 0 { // or else peers count from the region's start
		r.key.Base = uint64(address)
	}
	return r, nil
}

func (r *region) Key() []byte {
	key, _ := binary.Append(nil, binary.LittleEndian, r.key) // cannot fail on numbers
	return key
}

func (r *region) Close() { C.fs_ofi_deregister(r.handle) }
func (remoteKey) Close() {}

func (e endpoint) Pending() int     { return int(e.c.pending) }
func (e endpoint) Unfinished() uint { return uint(e.c.unfinished) }
func (e endpoint) Err() error       { return statusError(e.c.status) }

// Close makes the next poll drop what is queued.
func (e endpoint) Close() { e.c.status = -C.int(unix.ECANCELED) }

func (e endpoint) Send(head *[fabric.HeadSize]byte, body []byte) {
	C.fs_ofi_send(handleOf(e.c), (*C.uint8_t)(&head[0]), (*C.uint8_t)(unsafe.SliceData(body)), C.size_t(len(body)))
}

func (endpoint) Import(key []byte) (fabric.Key, error) {
	var k remoteKey
	if n, _ := binary.Decode(key, binary.LittleEndian, &k); n == 0 || n != len(key) {
		return nil, fmt.Errorf("libfabric: a key has %d bytes", len(key))
	}
	return k, nil
}

func (e endpoint) Start(t fabric.Transfer) {
	key, local := t.Key.(remoteKey), (*C.struct_fid_mr)(nil)
	if t.Region != nil {
		local = t.Region.(*region).handle
	}
	C.fs_ofi_transfer(handleOf(e.c), C.unsigned(t.Slot), C.bool(t.IsPut), C.uintptr_t(mem.Address(t.Local)), C.size_t(len(t.Local)), handleOf(local),
		C.uint64_t(key.Base+uint64(t.Offset)), C.uint64_t(key.Key))
}
