//go:build unix

package rusage

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Self returns this process's usage so far.
func Self() (Usage, error) {
	var raw syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &raw); err != nil {
		return Usage{}, err
	}
	usage := convert(&raw)
	if runtime.GOOS != "linux" {
		return usage, nil
	}
	// Linux starts a child's ru_maxrss at its parent's. VmHWM is the same count, started at zero.
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return Usage{}, err
	}
	_, kilobytes, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(kilobytes, &usage.Peak)
	usage.Peak <<= 10
	return usage, err
}

// Of returns the usage of a child that has ended. On Linux its peak is never below the caller's own.
func Of(child *os.ProcessState) Usage { return convert(child.SysUsage().(*syscall.Rusage)) }

func convert(raw *syscall.Rusage) Usage {
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return Usage{CPU: time.Duration(raw.Utime.Nano() + raw.Stime.Nano()), Peak: raw.Maxrss * unit}
}
