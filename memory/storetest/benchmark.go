package storetest

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

// Benchmark measures appends of 1 kB by one writer and by many, and reads of a
// log with 100 MB of text. It calls open as [Run] does.
func Benchmark(b *testing.B, open func(b *testing.B) memory.Store) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprintf("Append/writers=%d", writers), func(b *testing.B) { benchmarkAppend(b, open(b), writers) })
	}
	b.Run("Read", func(b *testing.B) { benchmarkRead(b, open(b)) })
}

func benchmarkAppend(b *testing.B, store memory.Store, writers int) {
	text := logLines(0, 1000)
	var started atomic.Int64
	var wg sync.WaitGroup
	b.ResetTimer()
	for writer := range writers {
		wg.Go(func() {
			log := memory.LogID{Run: "run", Agent: strconv.Itoa(writer)}
			for pos := 0; started.Add(1) <= int64(b.N); pos++ {
				if err := store.Append(b.Context(), log, said(pos, text)); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
}

func benchmarkRead(b *testing.B, store memory.Store) {
	const length, size, batch = 20_000, 5_000, 200
	for first := 0; first < length; first += batch {
		entries := make([]memory.Entry, batch)
		for i := range entries {
			entries[i] = said(first+i, logLines(first+i, size))
		}
		if first == 0 {
			entries[0].Kind = memory.KindTask
		}
		if err := store.Append(b.Context(), someLog, entries...); err != nil {
			b.Fatal(err)
		}
	}
	for _, c := range []struct {
		name  string
		query memory.Query
	}{
		{"Last", memory.Query{Newest: true, Limit: 1}},
		{"LastOfRareKind", memory.Query{Kind: memory.KindTask, Newest: true, Limit: 1}},
		{"Search", memory.Query{Terms: []string{"req-77-1 "}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if found, err := store.Read(b.Context(), someLog, c.query); len(found) != 1 {
					b.Fatalf("found %d entries, want 1; error %v", len(found), err)
				}
			}
		})
	}
}

func logLines(id, size int) string {
	var text strings.Builder
	for line := 0; text.Len() < size; line++ {
		fmt.Fprintf(&text, "INFO request Req-%d-%d served in %d ms by worker %d\n", id, line, (id+line)*7919%500, line%16)
	}
	return text.String()
}
