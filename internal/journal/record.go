package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/memory"
)

// encode returns an entry for each change, from a position on.
func encode[T any](first int, changes ...T) ([]memory.Entry, error) {
	entries, now := make([]memory.Entry, len(changes)), time.Now()
	for i, change := range changes {
		data, err := json.Marshal(change)
		if err != nil {
			return nil, err
		}
		entries[i] = memory.Entry{Pos: first + i, Kind: memory.KindRecord, Time: now, Data: data}
	}
	return entries, nil
}

// Decode returns the change that an entry of a log records.
func Decode[T any](log memory.LogID, e *memory.Entry) (change T, err error) {
	if err := json.Unmarshal(e.Data, &change); err != nil {
		return change, fmt.Errorf("%w: entry %d of %s: %w", memory.ErrFormat, e.Pos, log.Agent, err)
	}
	return change, nil
}

// write appends entries, even if ctx ends.
func write(ctx context.Context, store memory.Store, log memory.LogID, entries []memory.Entry) error {
	if err := store.Append(context.WithoutCancel(ctx), log, entries...); err != nil {
		return &memory.WriteError{Log: log, Err: err}
	}
	return nil
}

// length returns how many entries a log has.
func length(ctx context.Context, store memory.Store, log memory.LogID) (int, error) {
	last, err := memory.Last(ctx, store, log, "")
	if last == nil {
		return 0, err
	}
	return last.Pos + 1, nil
}
