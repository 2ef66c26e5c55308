package access

import (
	"github.com/farside/farside/internal/base/atom"
)

// FullFence orders all earlier accesses before all later ones.
func FullFence() { atom.FullFence() }

// AcquireFence orders earlier loads before all later accesses.
func AcquireFence() { atom.AcquireFence() }

// ReleaseFence orders all earlier accesses before later stores.
func ReleaseFence() { atom.ReleaseFence() }

// LoadLoadFence orders earlier loads before later loads.
func LoadLoadFence() { atom.AcquireFence() }

// StoreStoreFence orders earlier stores before later stores.
func StoreStoreFence() { atom.StoreStoreFence() }
