package journal

import (
	"context"
	"iter"
	"slices"

	"github.com/agentteam/agentteam/memory"
)

// Backward yields the changes recorded in a log, newest first. It reads little more than is taken.
func Backward[T any](ctx context.Context, store memory.Store, log memory.LogID) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for e, err := range entriesBackward(ctx, store, log) {
			var change T
			if err == nil {
				change, err = Decode[T](log, &e)
			}
			if !yield(change, err) || err != nil {
				return
			}
		}
	}
}

// SkipOld has a new journal start after the newest change that is old, and so read none of those before it.
func (j *Journal[T]) SkipOld(ctx context.Context, isOld func(T) bool) error {
	for e, err := range entriesBackward(ctx, j.place.Store, j.place.Log) {
		if err != nil {
			return err
		}
		change, err := Decode[T](j.place.Log, &e)
		if err != nil {
			return err
		}
		if isOld(change) {
			j.next = e.Pos + 1
			break
		}
	}
	return nil
}

func entriesBackward(ctx context.Context, store memory.Store, log memory.LogID) iter.Seq2[memory.Entry, error] {
	const firstPage, largestPage = 4, 256
	return func(yield func(memory.Entry, error) bool) {
		entries, err := store.Read(ctx, log, memory.Query{Newest: true, Limit: firstPage})
		for err == nil && len(entries) > 0 {
			for _, e := range entries {
				if !yield(e, nil) || e.Pos == 0 {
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
			yield(memory.Entry{}, err)
		}
	}
}
