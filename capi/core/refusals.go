package main

// #cgo LDFLAGS: -Wl,--wrap=mmap
import "C" // see refusals.c
