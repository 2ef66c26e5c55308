package job

import (
	"slices"

	"github.com/farside/farside/internal/base/mem"
)

// SetHosts tells the PEs, which have not started yet, the number of each one's host. Virtual hosts all share this Job.
func (j *Job) SetHosts(hostOf []int32, areVirtual bool) error {
	if slices.Max(hostOf) == 0 {
		return nil
	}
	offset, piece, err := j.Take(len(mem.Bytes(hostOf)))
	copy(piece, mem.Bytes(hostOf))
	j.header.hosts, j.header.areVirtual = uint32(offset), areVirtual
	return err
}

// Hosts returns what SetHosts was given, or nil if there is only one host.
func (j *Job) Hosts() (hostOf []int32, areVirtual bool, err error) {
	if j.header.hosts == 0 {
		return nil, false, nil
	}
	piece, err := j.Bytes(Offset(j.header.hosts), j.Size()*mem.SizeOf[int32]())
	if err != nil {
		return nil, false, err
	}
	return slices.Clone(mem.View[int32](piece, j.Size())), j.header.areVirtual, nil
}
