package launch

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A process is what /proc shows of a descendant. What cannot be read, because
// it has just gone or is another user's, stays zero.
type process struct {
	pid, parent int
	name        string
	isZombie    bool
	isStopped   bool
	isRunning   bool   // one of its threads wants a core, or waits for the disk
	ticks       uint64 // of processor time, with that of the children it has reaped
	read        uint64 // bytes, by its first thread
	written     uint64 // bytes, also by the children it has reaped

	// These leave out the files that the keeper has too.
	inputs          []fileID // pipes that it only reads, and a socket as stdin
	outputs         []fileID // pipes and regular files that it can write
	hasEndlessInput bool
}

type fileID struct{ device, inode uint64 }

// descendants returns those of this process, each after its parent.
func descendants() []process {
	pids, _ := numbersIn("/proc")
	children := map[int][]process{}
	for _, pid := range pids {
		p := readStat(fmt.Sprintf("/proc/%d/stat", pid))
		p.pid = pid
		children[p.parent] = append(children[p.parent], p)
	}
	shared := map[fileID]bool{}
	eachOpenFile(os.Getpid(), func(f openFile) { shared[f.id] = true })
	family := children[os.Getpid()]
	for i := 0; i < len(family); i++ {
		family[i].readWork()
		family[i].readFiles(shared)
		family = append(family, children[family[i].pid]...)
		delete(children, family[i].pid) // a reused pid must not make a cycle
	}
	return slices.DeleteFunc(family, func(p process) bool { return p.isZombie })
}

// readStat parses a file in the format of proc_pid_stat(5).
func readStat(path string) (p process) {
	text, _ := os.ReadFile(path)
	start, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[end+1:]))
	const state, parent, firstTime, lastTime, threads = 0, 1, 11, 14, 17
	if len(fields) <= threads {
		return p
	}
	p.name = string(text[start+1 : end])
	p.isRunning = fields[state] == "R" || fields[state] == "D"
	p.isStopped = fields[state] == "T" || fields[state] == "t"
	p.isZombie = fields[state] == "Z" && fields[threads] == "1"
	p.parent, _ = strconv.Atoi(fields[parent])
	for _, field := range fields[firstTime : lastTime+1] {
		ticks, _ := strconv.ParseUint(field, 10, 64)
		p.ticks += ticks
	}
	return p
}

func (p *process) readWork() {
	threads, _ := numbersIn(fmt.Sprintf("/proc/%d/task", p.pid))
	p.isRunning = slices.ContainsFunc(threads, func(thread int) bool {
		return readStat(fmt.Sprintf("/proc/%d/task/%d/stat", p.pid, thread)).isRunning
	})
	// A shell's total would count the libraries that its commands have loaded.
	p.read, _ = readIO(fmt.Sprintf("/proc/%d/task/%[1]d/io", p.pid))
	_, p.written = readIO(fmt.Sprintf("/proc/%d/io", p.pid))
}

func readIO(path string) (read, written uint64) {
	text, _ := os.ReadFile(path)
	_, _ = fmt.Sscanf(string(text), "rchar: %d\nwchar: %d", &read, &written)
	return read, written
}

func (p *process) readFiles(shared map[fileID]bool) {
	eachOpenFile(p.pid, func(f openFile) {
		switch {
		case shared[f.id]:
		case f.kind == fs.ModeNamedPipe && !f.isWritable, f.kind == fs.ModeSocket && f.number == syscall.Stdin:
			p.inputs = append(p.inputs, f.id)
		case f.isWritable && (f.kind == fs.ModeNamedPipe || f.kind.IsRegular() && strings.HasPrefix(f.path, "/")):
			p.outputs = append(p.outputs, f.id)
		case f.path == "/dev/zero", f.path == "/dev/urandom", f.path == "/dev/random":
			p.hasEndlessInput = true
		}
	})
	// With both ends of a pipe, it talks to itself.
	p.inputs = slices.DeleteFunc(p.inputs, func(id fileID) bool { return slices.Contains(p.outputs, id) })
}

type openFile struct {
	number     int
	id         fileID
	path       string
	kind       fs.FileMode
	isWritable bool
}

func eachOpenFile(pid int, visit func(openFile)) {
	numbers, _ := numbersIn(fmt.Sprintf("/proc/%d/fd", pid))
	for _, number := range numbers {
		name := fmt.Sprintf("/proc/%d/fd/%d", pid, number)
		link, linkErr := os.Lstat(name) // its permissions are the descriptor's mode
		file, fileErr := os.Stat(name)
		if linkErr == nil && fileErr == nil {
			stat := file.Sys().(*syscall.Stat_t)
			path, _ := os.Readlink(name)
			visit(openFile{number, fileID{stat.Dev, stat.Ino}, path, file.Mode().Type(), link.Mode()&0o200 != 0})
		}
	}
}
