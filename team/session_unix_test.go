//go:build unix

package team_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func sayNumbered(b *testing.B, store memory.Store, window, turn int) {
	say(b, longChat(store, window), fmt.Sprintf("%sMessage %d.", filler(40), turn))
}

// onSQLite returns a copy of the session in a SQLite file.
func onSQLite(b *testing.B, from memory.Store) *countingStore {
	db, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "runs.db"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	logs, err := from.Logs(b.Context(), "chat")
	for _, name := range logs {
		log := memory.LogID{Run: "chat", Agent: name}
		entries, unread := from.Read(b.Context(), log, memory.Query{})
		err = errors.Join(err, unread, db.Append(b.Context(), log, entries...))
	}
	if err != nil {
		b.Fatal(err)
	}
	return &countingStore{Store: db}
}

// BenchmarkLongSession reports the mean of the 200 turns up to turn 500, and up to turn 5,000, on
// SQLite, with the team built and the session opened afresh at each. The early and the late turns
// alternate, so that the machine's load falls on both alike.
func BenchmarkLongSession(b *testing.B) {
	const stretch = 200
	ends := []int{500, 5000}
	for _, window := range []int{8192, 128_000} {
		b.Run(fmt.Sprint("window ", window), func(b *testing.B) {
			for b.Loop() {
				played, turn := memory.NewInMemory(), 0
				stores, cpu := map[int]*countingStore{}, map[int]time.Duration{}
				for _, end := range ends {
					for turn < end-stretch {
						turn++
						sayNumbered(b, played, window, turn)
					}
					stores[end] = onSQLite(b, played)
				}
				for i := range stretch {
					for _, end := range ends {
						before := cpuTime(b)
						sayNumbered(b, stores[end], window, end-stretch+i+1)
						cpu[end] += cpuTime(b) - before
					}
				}
				for _, end := range ends {
					b.ReportMetric(cpu[end].Seconds()*1000/stretch, fmt.Sprint("cpu-ms@", end))
					b.ReportMetric(float64(stores[end].read.Load())/stretch, fmt.Sprint("entries@", end))
				}
			}
		})
	}
}
