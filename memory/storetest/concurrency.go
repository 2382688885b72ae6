package storetest

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/memory"
)

func (s suite) lock() {
	first := s.mustLock("run")
	_, err := s.store.Lock(s.ctx, "run")
	s.is("a second Lock", err, memory.ErrBusy)
	s.mustLock("another")()
	s.hasRuns()
	first()

	defer s.mustLock("run")()
	first()
	_, err = s.store.Lock(s.ctx, "run")
	s.is("Lock after an earlier holder unlocked twice", err, memory.ErrBusy)
}

func (s suite) manyLocks() {
	for i := range 150 {
		defer s.mustLock(strconv.Itoa(i))()
	}
	s.append(someLog, said(0, "still served"))
	s.reads(someLog, memory.Query{}, said(0, "still served"))
}

func (s suite) racingWriters() {
	var want []memory.Entry
	for pos := 0; pos < 20; pos += 2 {
		var mu sync.Mutex
		var wg sync.WaitGroup
		for writer := range 8 {
			wg.Go(func() {
				entries := []memory.Entry{said(pos, strconv.Itoa(writer)), said(pos+1, strconv.Itoa(writer))}
				switch err := s.store.Append(s.ctx, someLog, entries...); {
				case err == nil:
					mu.Lock()
					defer mu.Unlock()
					want = append(want, entries...)
				case !errors.Is(err, memory.ErrConflict):
					s.Errorf("Append: %v", err)
				}
			})
		}
		wg.Wait()
		if len(want) != pos+2 {
			s.Fatalf("%d writers won position %d, want 1", (len(want)-pos)/2, pos)
		}
	}
	s.reads(someLog, memory.Query{}, want...)
}

func (s suite) racingLocks() {
	var holders, wins atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 25 {
				unlock, err := s.store.Lock(s.ctx, "run")
				if err != nil {
					if !errors.Is(err, memory.ErrBusy) {
						s.Errorf("Lock: %v", err)
					}
					continue
				}
				wins.Add(1)
				if holders.Add(1) > 1 {
					s.Error("two callers hold one run")
				}
				_, _ = s.store.Runs(s.ctx) // gives the others a turn
				holders.Add(-1)
				unlock()
			}
		})
	}
	wg.Wait()
	if wins.Load() == 0 {
		s.Error("nobody got the lock")
	}
}

func (s suite) readersSeeWholeAppends() {
	const batch, length = 3, 30
	var wg sync.WaitGroup
	for agent := range 8 {
		log := memory.LogID{Run: "run", Agent: strconv.Itoa(agent)}
		wg.Go(func() {
			for pos := 0; pos < length; pos += batch {
				err := s.store.Append(s.ctx, log, said(pos, ""), said(pos+1, ""), said(pos+2, ""))
				last, readErr := memory.Last(s.ctx, s.store, log, "")
				if err := errors.Join(err, readErr); err != nil || last == nil || last.Pos != pos+2 {
					s.Errorf("after appending up to %d, the last entry is %v, with error %v", pos+2, last, err)
					return
				}
			}
		})
		wg.Go(func() {
			for range length / batch {
				if entries, err := s.store.Read(s.ctx, log, memory.Query{}); err != nil || len(entries)%batch != 0 {
					s.Errorf("Read returned %d entries of batches of %d, with error %v", len(entries), batch, err)
				}
			}
		})
	}
	wg.Wait()
}
