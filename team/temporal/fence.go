package temporal

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A fencedStore refuses the writes of an attempt that has lost its lease. When the
// store itself fails, it stops the attempt, which an agent would otherwise take
// for a failure of its own.
type fencedStore struct{ memory.Store }

// fenced returns a fencedStore that passes on the store's search index. That needs no
// fence, since every attempt would write the same.
func fenced(store memory.Store) memory.Store {
	type index interface {
		AppendIndex(ctx context.Context, log memory.LogID, from int, blocks map[int64][]byte) error
		ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error)
	}
	if indexed, ok := store.(memory.IndexStore); ok {
		return struct {
			fencedStore
			index
		}{fencedStore{store}, indexed}
	}
	return fencedStore{store}
}

func (s fencedStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if l, ok := ctx.Value(leaseKey{}).(*lease); ok {
		if err := l.check(ctx); err != nil {
			return err
		}
	}
	err := s.Store.Append(ctx, log, entries...)
	if errors.Is(err, memory.ErrConflict) && logid.IsBookkeeping(log.Agent) {
		return err // these have many writers, who try again
	}
	return stopOn(ctx, err)
}

func (s fencedStore) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	entries, err := s.Store.Read(ctx, log, q)
	return entries, stopOn(ctx, err)
}

func (s fencedStore) Logs(ctx context.Context, run string) ([]string, error) {
	logs, err := s.Store.Logs(ctx, run)
	return logs, stopOn(ctx, err)
}

// stopOn stops the attempt that met err, if another attempt may do better.
func stopOn(ctx context.Context, err error) error {
	if l, ok := ctx.Value(leaseKey{}).(*lease); ok && err != nil && ctx.Err() == nil && !errors.Is(err, memory.ErrFormat) {
		l.stop(err)
	}
	return err
}
