// Package early adds two lines to the file $LOG_STARTS each time that it is
// initialised. It imports so little that Go initialises it before Farside's packages.
package early

import "syscall"

var _ = log("variable\n")

func init() { _ = log("init\n") }

func log(line string) error {
	path, _ := syscall.Getenv("LOG_STARTS")
	fd, err := syscall.Open(path, syscall.O_APPEND|syscall.O_CREAT|syscall.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, _ = syscall.Write(fd, []byte(line))
	return syscall.Close(fd)
}
