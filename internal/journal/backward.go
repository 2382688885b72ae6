package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/agentteam/agentteam/memory"
)

// Backward yields the changes recorded in a log, newest first. It reads little more than is taken.
func Backward[T any](ctx context.Context, store memory.Store, log memory.LogID) iter.Seq2[T, error] {
	const firstPage, largestPage = 4, 256
	return func(yield func(T, error) bool) {
		entries, err := store.Read(ctx, log, memory.Query{Newest: true, Limit: firstPage})
		for err == nil && len(entries) > 0 {
			for _, e := range entries {
				change, err := decode[T](log, &e)
				if !yield(change, err) || err != nil || e.Pos == 0 {
					return
				}
			}
			before := entries[len(entries)-1].Pos
			page := min(2*len(entries), largestPage, before)
			entries, err = store.Read(ctx, log, memory.Query{From: before - page, Limit: page})
			entries = slices.Clone(entries)
			slices.Reverse(entries)
		}
		if err != nil {
			var none T
			yield(none, err)
		}
	}
}

func decode[T any](log memory.LogID, e *memory.Entry) (change T, err error) {
	if err := json.Unmarshal(e.Data, &change); err != nil {
		return change, fmt.Errorf("%w: entry %d of %s: %w", memory.ErrFormat, e.Pos, log.Agent, err)
	}
	return change, nil
}
