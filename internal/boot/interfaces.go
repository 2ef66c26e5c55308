package boot

import (
	"encoding/binary"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A reach says how likely an interface is to lead to other hosts, the likeliest first.
// Its speed does not tell: a bridge for containers claims 10 Gb/s.
type reach int

const (
	byDevice   reach = iota // a network device, or what is built on one
	bySoftware              // a tunnel, or one end of a veth pair
	inward                  // a bridge to no device, a dummy, or an interface without a link
)

// deviceKinds are the kernel's names for what reaches byDevice. A plain device has none.
var deviceKinds = []string{"", "ipoib", "bond", "team", "vlan", "macvlan", "ipvlan", "openvswitch"}

// A netInterface is a network interface that is up.
type netInterface struct {
	name, kind string
	master     uint32 // the index of the bridge or bond that it is a port of, or zero
	hasLink    bool
	reach      reach
	speed      int // once likeliestFirst has seen it
}

// A hostAddress is one of this host's addresses, with its subnet.
type hostAddress struct {
	netip.Prefix
	on *netInterface
}

// hostAddresses asks the kernel itself. Package net does not tell an interface's kind, and reads all addresses anew for each interface.
func hostAddresses() (all []hostAddress, err error) {
	interfaces, err := netInterfaces()
	if err != nil {
		return nil, err
	}
	err = askKernel(unix.RTM_GETADDR, unix.RTM_NEWADDR, func(header []byte, values map[uint16][]byte) {
		bits, on := int(header[1]), interfaces[binary.NativeEndian.Uint32(header[4:])] // of an ifaddrmsg
		raw, isLocal := values[unix.IFA_LOCAL]                                         // if so, the other may be the far end's
		if !isLocal {
			raw = values[unix.IFA_ADDRESS]
		}
		address, ok := netip.AddrFromSlice(raw)
		needsZone := address.Is6() && address.IsLinkLocalUnicast()
		if ok && on != nil && !needsZone {
			all = append(all, hostAddress{netip.PrefixFrom(address, bits), on})
		}
	})
	return all, err
}

// netInterfaces returns them by index.
func netInterfaces() (map[uint32]*netInterface, error) {
	all := map[uint32]*netInterface{}
	err := askKernel(unix.RTM_GETLINK, unix.RTM_NEWLINK, func(header []byte, values map[uint16][]byte) {
		index, flags := binary.NativeEndian.Uint32(header[4:]), binary.NativeEndian.Uint32(header[8:]) // of an ifinfomsg
		// What is nested has the form of a message's own attributes.
		nested := attributes(unix.RTM_NEWLINK, slices.Concat(header[:unix.SizeofIfInfomsg], values[unix.IFLA_LINKINFO]))
		i := &netInterface{name: text(values[unix.IFLA_IFNAME]), kind: text(nested[unix.IFLA_INFO_KIND]), hasLink: flags&unix.IFF_LOWER_UP != 0}
		if master := values[unix.IFLA_MASTER]; len(master) == 4 {
			i.master = binary.NativeEndian.Uint32(master)
		}
		if flags&unix.IFF_UP != 0 {
			all[index] = i
		}
	})
	judgeReach(all)
	return all, err
}

func judgeReach(interfaces map[uint32]*netInterface) {
	for _, i := range interfaces {
		switch {
		case !i.hasLink || i.kind == "bridge" || i.kind == "dummy":
			i.reach = inward
		case slices.Contains(deviceKinds, i.kind):
			i.reach = byDevice
		default:
			i.reach = bySoftware
		}
	}
	for _, port := range interfaces {
		if bridge := interfaces[port.master]; bridge != nil && port.reach == byDevice {
			bridge.reach = byDevice
		}
	}
}

// askKernel visits the entries of one of the kernel's network tables.
func askKernel(request int, reply uint16, visit func(header []byte, values map[uint16][]byte)) error {
	table, err := syscall.NetlinkRIB(request, unix.AF_UNSPEC)
	var messages []syscall.NetlinkMessage
	if err == nil {
		messages, err = syscall.ParseNetlinkMessage(table)
	}
	for _, m := range messages {
		if m.Header.Type == reply {
			visit(m.Data, attributes(reply, m.Data))
		}
	}
	return os.NewSyscallError("list this host's networks", err)
}

func attributes(messageType uint16, body []byte) map[uint16][]byte {
	list, _ := syscall.ParseNetlinkRouteAttr(&syscall.NetlinkMessage{Header: syscall.NlMsghdr{Type: messageType}, Data: body}) // the kernel's are well formed
	values := map[uint16][]byte{}
	for _, a := range list {
		values[a.Attr.Type&^unix.NLA_F_NESTED] = a.Value
	}
	return values
}

// speedOf returns an interface's megabits a second, or zero if it does not say.
func speedOf(name string) int {
	text, _ := os.ReadFile("/sys/class/net/" + name + "/speed")
	speed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(speed, 0)
}
