package team

import (
	"context"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A session's logs grow in number with its turns. So that a late turn costs what an
// early one did, each turn after the first keeps a list of the logs that it writes to.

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

// storeFor returns the store for the newest turn of a run. remote says that other processes work on it too.
func storeFor(store memory.Store, run string, turn int, remote bool) memory.Store {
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

// outcomeIn returns where a log stands in one turn, with the totals of that turn alone.
func outcomeIn(ctx context.Context, store memory.Store, log memory.LogID, turn int) (*memory.Outcome, error) {
	outcome, err := memory.OutcomeOf(ctx, store, log)
	if err != nil || turn <= 1 {
		return outcome, err
	}
	if carriesOn := logid.Root(log.Agent) == log.Agent; carriesOn && outcome.Origin.Turn != turn {
		return &memory.Outcome{Status: memory.Pending}, nil
	}
	inTurn := *outcome
	inTurn.Totals = outcome.Totals.Since(outcome.TurnStart.Totals)
	return &inTurn, nil
}

// logAt returns the log at a path. A member that is one agent has the same in every turn
// of a session. So do those that it starts, whose names hold its step.
func (r *run) logAt(path string) memory.LogID {
	if !r.team.root.carriesOn(logid.Root(path)) {
		path = logid.InTurn(r.header.Turn, path)
	}
	return memory.LogID{Run: r.id, Agent: path}
}

// carriesOn reports whether a child is a member that is one agent.
func (g *group) carriesOn(name string) bool {
	m := g.member(name)
	if m == nil || m.role != name {
		return false
	}
	_, isAgent := m.node.(*worker)
	return isAgent
}
