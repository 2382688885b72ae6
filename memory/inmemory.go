package memory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// InMemory is the [Store] that lasts as long as the process. It keeps entries as
// they are given, without encoding them, so it shares their messages with the
// agent that wrote them.
type InMemory struct {
	mu      sync.RWMutex
	logs    map[LogID][]*Entry // they only grow, so a reader may use its copy unlocked
	indexes map[LogID]map[int64][]IndexBlock
	runs    map[string]*heldRun
	created int // runs ever, to order them
	locked  map[string]bool
}

type heldRun struct {
	serial int
	agents []string
	info   *RunInfo // nil if it has none
}

// NewInMemory returns an empty store.
func NewInMemory() *InMemory {
	return &InMemory{
		logs: map[LogID][]*Entry{}, indexes: map[LogID]map[int64][]IndexBlock{},
		runs: map[string]*heldRun{}, locked: map[string]bool{},
	}
}

// Append implements [Store].
func (s *InMemory) Append(ctx context.Context, id LogID, entries ...Entry) error {
	if err := ctx.Err(); err != nil || len(entries) == 0 {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.logs[id]
	for i := range entries {
		if entries[i].Pos != len(log)+i {
			return fmt.Errorf("%w: position %d is not next", ErrConflict, entries[i].Pos)
		}
	}
	if log == nil {
		s.create(id, InfoIn(id, &entries[0]))
	}
	for _, e := range entries {
		log = append(log, &e)
	}
	s.logs[id] = log
	return nil
}

func (s *InMemory) create(id LogID, info *RunInfo) {
	run := s.runs[id.Run]
	if run == nil {
		s.created++
		run = &heldRun{serial: s.created}
		s.runs[id.Run] = run
	}
	run.agents = append(run.agents, id.Agent)
	if info != nil {
		run.info = info
	}
}

// Read implements [Store].
func (s *InMemory) Read(ctx context.Context, id LogID, q Query) ([]Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	log := s.logs[id]
	s.mu.RUnlock()

	log = log[min(max(q.From, 0), len(log)):]
	var found []Entry
	for i := 0; i < len(log) && (q.Limit <= 0 || len(found) < q.Limit); i++ {
		e := log[i]
		if q.Newest {
			e = log[len(log)-1-i]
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
	ids := slices.SortedFunc(maps.Keys(s.runs), func(a, b string) int { return s.runs[b].serial - s.runs[a].serial })
	return slices.DeleteFunc(ids, func(id string) bool { return strings.HasPrefix(id, ScopePrefix) }), nil
}

// FindRuns implements [RunStore].
func (s *InMemory) FindRuns(ctx context.Context, q RunQuery, before int64) ([]FoundRun, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []FoundRun
	for id, run := range s.runs {
		if run.info != nil && int64(run.serial) < before && q.Matches(run.info) {
			found = append(found, FoundRun{id, int64(run.serial)})
		}
	}
	slices.SortFunc(found, func(a, b FoundRun) int { return cmp.Compare(b.Serial, a.Serial) })
	return found[:min(len(found), q.Limit)], nil
}

// DeleteRuns implements [RunStore].
func (s *InMemory) DeleteRuns(ctx context.Context, runs []string) error {
	return deleteEach(ctx, s, runs)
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
			delete(s.indexes, LogID{run, agent})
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
