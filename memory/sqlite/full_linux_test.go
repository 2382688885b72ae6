package sqlite_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

// A limit on the size of files stands in for the disk.
func TestFullDiskLosesNothingAcknowledged(t *testing.T) {
	path := newPath(t)
	store := open(t, path)
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	var full error
	length := 0
	for full == nil && length < 1000 {
		if full = store.Append(t.Context(), someLog, said(length, strings.Repeat("x", 20_000))); full == nil {
			length++
		}
	}
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if full == nil || length == 0 || !strings.Contains(full.Error(), "disk has room") {
		t.Fatalf("after %d appends the error is %v", length, full)
	}

	must(t, store.Append(t.Context(), someLog, said(length, "there is room again")))
	must(t, store.Close())
	if entries, err := open(t, path).Read(t.Context(), someLog, memory.Query{}); len(entries) != length+1 {
		t.Errorf("%d entries are left of %d; error %v", len(entries), length+1, err)
	}
}
