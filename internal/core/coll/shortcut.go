package coll

import "reflect"

// A binding in another language may run a round by itself while the other
// members are quick to arrive. These are the parts of a round that it needs.
const (
	StampFlagBits  = flagBits
	RedundantUpTo  = redundantUpTo
	GateOpen       = open
	GateBusy       = busy
	WhatSpelling   = spelling
	WhatOpShift    = opShift
	WhatTypeShift  = typeShift
	WhatWidthShift = widthShift
)

// SharedTypes returns the layouts that such a binding must know, each before its uses.
func SharedTypes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[Signature](), reflect.TypeFor[contribution](), reflect.TypeFor[offer](), reflect.TypeFor[parkedBuffer](), reflect.TypeFor[node]()}
}

// Shortcut returns the nodes and the doorbells of a group on one host that has no tree, or nil.
func (g *Group) Shortcut() (nodes, doorbells []byte) {
	if g.tree != nil || g.across != nil {
		return nil, nil
	}
	return g.area[reflect.TypeFor[areaHeader]().Size():], g.area
}

// FinishRound waits for the end of a round in which the binding, holding the gate, has published its contribution.
func (g *Group) FinishRound(call string) {
	g.call, g.signature, g.flags = call, g.own.contributions[g.own.round&1].signature, 0
	g.endRound()
}
