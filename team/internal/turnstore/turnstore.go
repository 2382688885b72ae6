// Package turnstore gives a store as one turn of a session sees it.
//
// A session's logs grow in number with its turns. So that a late turn costs what an
// early one did, each turn after the first keeps a list of the logs that it writes to.
package turnstore

import (
	"context"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A turnStore is a store as one turn sees it: Logs gives that turn's logs alone.
type turnStore struct {
	memory.Store
	list *journal.Journal[string]

	mu     sync.Mutex
	names  []string
	listed map[string]bool
}

// indexedTurnStore passes on a store's search index.
type indexedTurnStore struct {
	memory.IndexStore
	turn *turnStore
}

func (s indexedTurnStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	return s.turn.Append(ctx, log, entries...)
}

func (s indexedTurnStore) Logs(ctx context.Context, run string) ([]string, error) {
	return s.turn.Logs(ctx, run)
}

// For returns the store for the newest turn of a run. remote says that other processes work on it too.
func For(store memory.Store, run string, turn int, remote bool) memory.Store {
	if turn <= 1 {
		return store
	}
	s := &turnStore{Store: store, listed: map[string]bool{}}
	list := logid.Bookkeeping(memory.LogID{Run: run, Agent: logid.InTurn(turn, "")}, "logs")
	s.list = journal.New(journal.Place{Store: store, Log: list, Remote: remote}, s.add)
	if indexed, ok := store.(memory.IndexStore); ok {
		return indexedTurnStore{indexed, s}
	}
	return s
}

func (s *turnStore) add(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names, s.listed[name] = append(s.names, name), true
}

func (s *turnStore) has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listed[name]
}

func (s *turnStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	ofWholeRun := logid.Root(logid.Path(log.Agent)) == ""
	if !ofWholeRun && !s.has(log.Agent) {
		err := s.list.Update(ctx, func() (*string, error) {
			if s.has(log.Agent) {
				return nil, nil
			}
			return &log.Agent, nil
		})
		if err != nil {
			return err
		}
	}
	return s.Store.Append(ctx, log, entries...)
}

func (s *turnStore) Logs(ctx context.Context, _ string) (names []string, err error) {
	err = s.list.Read(ctx, func() { names = slices.Clone(s.names) })
	return names, err
}
