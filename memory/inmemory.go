package memory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// InMemory is the [Store] that lasts as long as the process. It keeps entries as
// they are given, without encoding them, so it shares their messages with the
// agent that wrote them.
type InMemory struct {
	mu      sync.RWMutex
	logs    map[LogID]*heldLog
	runs    map[string]*heldRun
	created int // runs ever, to order them
	locked  map[string]bool
}

type heldRun struct {
	serial int
	agents []string
}

// A heldLog's slices only grow, so a reader may use its copy of them unlocked.
type heldLog struct {
	entries []Entry
	byKind  map[Kind][]int // positions
}

// NewInMemory returns an empty store.
func NewInMemory() *InMemory {
	return &InMemory{logs: map[LogID]*heldLog{}, runs: map[string]*heldRun{}, locked: map[string]bool{}}
}

// Append implements [Store].
func (s *InMemory) Append(ctx context.Context, id LogID, entries ...Entry) error {
	if err := ctx.Err(); err != nil || len(entries) == 0 {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	log, length := s.logs[id], 0
	if log != nil {
		length = len(log.entries)
	}
	for i := range entries {
		if entries[i].Pos != length+i {
			return fmt.Errorf("%w: position %d is not next", ErrConflict, entries[i].Pos)
		}
	}
	if log == nil {
		log = s.create(id)
	}
	log.entries = append(log.entries, entries...)
	for i := range entries {
		kind := entries[i].Kind
		log.byKind[kind] = append(log.byKind[kind], length+i)
	}
	return nil
}

func (s *InMemory) create(id LogID) *heldLog {
	run := s.runs[id.Run]
	if run == nil {
		s.created++
		run = &heldRun{serial: s.created}
		s.runs[id.Run] = run
	}
	run.agents = append(run.agents, id.Agent)
	s.logs[id] = &heldLog{byKind: map[Kind][]int{}}
	return s.logs[id]
}

// Read implements [Store].
func (s *InMemory) Read(ctx context.Context, id LogID, q Query) ([]Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var entries []Entry
	var ofKind []int
	s.mu.RLock()
	if log := s.logs[id]; log != nil {
		entries, ofKind = log.entries, log.byKind[q.Kind]
	}
	s.mu.RUnlock()

	// The candidates are at(first) up to at(end-1).
	first, end := max(q.From, 0), len(entries)
	at := func(i int) *Entry { return &entries[i] }
	if q.Kind != "" {
		first, _ = slices.BinarySearch(ofKind, q.From)
		end = len(ofKind)
		at = func(i int) *Entry { return &entries[ofKind[i]] }
	}
	var found []Entry
	for i := first; i < end && (q.Limit <= 0 || len(found) < q.Limit); i++ {
		e := at(i)
		if q.Newest {
			e = at(first + end - 1 - i)
		}
		if q.Matches(e) {
			found = append(found, *e)
		}
	}
	return found, nil
}

// Logs implements [Store].
func (s *InMemory) Logs(ctx context.Context, run string) ([]string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := ctx.Err(); err != nil || s.runs[run] == nil {
		return nil, err
	}
	return slices.Clone(s.runs[run].agents), nil
}

// Runs implements [Store].
func (s *InMemory) Runs(ctx context.Context) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Keys(s.runs), func(a, b string) int {
		return s.runs[b].serial - s.runs[a].serial
	}), nil
}

// Delete implements [Store].
func (s *InMemory) Delete(ctx context.Context, run string) error {
	unlock, err := s.Lock(ctx, run)
	if err != nil {
		return err
	}
	defer unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.runs[run]; held != nil {
		for _, agent := range held.agents {
			delete(s.logs, LogID{run, agent})
		}
		delete(s.runs, run)
	}
	return nil
}

// Lock implements [Store].
func (s *InMemory) Lock(ctx context.Context, run string) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locked[run] {
		return nil, fmt.Errorf("run %q: %w", run, ErrBusy)
	}
	s.locked[run] = true
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.locked, run)
	}), nil
}
