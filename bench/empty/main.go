// Empty is the empty job, for timing start-up and shutdown.
package main

import "github.com/farside/farside/shmem"

func main() {
	shmem.Main(func(*shmem.PE) error { return nil })
}
