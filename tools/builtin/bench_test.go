//go:build unix

package builtin_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

// BenchmarkGrep searches the Go distribution's source, beside ripgrep if that is on the PATH.
func BenchmarkGrep(b *testing.B) {
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), "src")
	grep, err := builtin.Named(dir, "grep")
	if err != nil {
		b.Fatal(err)
	}
	for _, pattern := range []string{`ErrShortWrite`, `err != nil`, `func \(\w+ \*Server\)`, `(?i)deadline exceeded`, `TODO|FIXME|XXX`, `\b[A-Z]{4}\d{4}\b`} {
		arguments, _ := json.Marshal(args{"pattern": pattern})
		measure(b, pattern+"/grep", func() error {
			_, err := grep[0].Invoke(b.Context(), tools.Call{Arguments: arguments})
			return err
		})
		if rg, err := exec.LookPath("rg"); err == nil {
			measure(b, pattern+"/ripgrep", func() error { return exec.CommandContext(b.Context(), rg, "--hidden", "--count", pattern, dir).Run() })
		}
	}
}

func measure(b *testing.B, name string, search func() error) {
	b.Run(name, func(b *testing.B) {
		start := cpuTime()
		for b.Loop() {
			if err := search(); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64((cpuTime()-start).Milliseconds())/float64(b.N), "cpu-ms/op")
	})
}

// cpuTime returns what this process and its finished children have used.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}
