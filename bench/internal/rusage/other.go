//go:build !unix

package rusage

import (
	"errors"
	"os"
)

// Self fails: there is no getrusage here.
func Self() (Usage, error) { return Usage{}, errors.New("the measurements need Linux or macOS") }

// Of returns the CPU time of a child that has ended.
func Of(child *os.ProcessState) Usage { return Usage{CPU: child.UserTime() + child.SystemTime()} }
