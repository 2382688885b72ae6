//go:build unix

package team_test

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/memory/sqlite"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLongSession builds the team and opens the session afresh at each turn, on SQLite.
// It reports the mean of the 200 turns up to turn 500, and up to turn 5,000.
func BenchmarkLongSession(b *testing.B) {
	const stretch = 200
	for _, window := range []int{8192, 128_000} {
		b.Run(fmt.Sprint("window ", window), func(b *testing.B) {
			for b.Loop() {
				db, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "runs.db"))
				if err != nil {
					b.Fatal(err)
				}
				store := &countingStore{Store: db}
				cpuBy, readBy := map[int]time.Duration{}, map[int]int64{}
				for turn := 1; turn <= 5000; turn++ {
					say(b, longChat(store, window), fmt.Sprintf("%sMessage %d.", filler(40), turn))
					cpuBy[turn], readBy[turn] = cpuTime(b), store.read.Load()
				}
				for _, turn := range []int{500, 5000} {
					b.ReportMetric((cpuBy[turn]-cpuBy[turn-stretch]).Seconds()*1000/stretch, fmt.Sprint("cpu-ms@", turn))
					b.ReportMetric(float64(readBy[turn]-readBy[turn-stretch])/stretch, fmt.Sprint("entries@", turn))
				}
				if err := db.Close(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
