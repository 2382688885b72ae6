// Package rusage reads what the operating system has charged to a process.
package rusage

import "time"

// A Usage is the CPU time, user and system, and the peak resident memory of a process.
type Usage struct {
	CPU  time.Duration
	Peak int64 // bytes
}
