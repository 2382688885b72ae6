package journal

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/memory"
)

// A Change is something that happens to a state of type S.
type Change[S any] interface{ ApplyTo(state *S) }

// A Ledger keeps a state of type S as a log of changes of type C. Unlike a [Journal] it
// holds nothing in memory, and reading it costs the same however long its log is, since
// some records repeat the whole state. That suits a log which outlasts every run.
type Ledger[S any, C Change[S]] struct {
	Store memory.Store
	Log   memory.LogID
}

// recordsPerState is part of the stored format.
const recordsPerState = 16

type ledgerRecord[S, C any] struct {
	Before *S `json:"before,omitempty"` // in every recordsPerState-th
	Change C  `json:"change"`
}

// Read returns the state.
func (l Ledger[S, C]) Read(ctx context.Context) (S, error) {
	state, _, err := l.read(ctx)
	return state, err
}

// read returns the state, and the position of the next record.
func (l Ledger[S, C]) read(ctx context.Context) (state S, next int, err error) {
	entries, err := l.Store.Read(ctx, l.Log, memory.Query{Newest: true, Limit: recordsPerState})
	if err != nil || len(entries) == 0 {
		return state, 0, err
	}
	newest := entries[0].Pos
	for _, e := range slices.Backward(entries[:min(len(entries), newest%recordsPerState+1)]) {
		r, err := Decode[ledgerRecord[S, C]](l.Log, &e)
		if err != nil {
			return state, 0, err
		}
		if r.Before != nil {
			state = *r.Before
		}
		r.Change.ApplyTo(&state)
	}
	return state, newest + 1, nil
}

// Update records the change that decide returns for the current state, if any.
func (l Ledger[S, C]) Update(ctx context.Context, decide func(state *S) (*C, error)) error {
	return extend(ctx, l.Store, l.Log, func() ([]memory.Entry, error) {
		state, next, err := l.read(ctx)
		if err != nil {
			return nil, err
		}
		change, err := decide(&state)
		if err != nil || change == nil {
			return nil, err
		}
		r := ledgerRecord[S, C]{Change: *change}
		if next%recordsPerState == 0 {
			r.Before = &state
		}
		return encode(next, r)
	})
}

// Post records a change, whatever the state.
func (l Ledger[S, C]) Post(ctx context.Context, change C) error {
	return l.Update(ctx, func(*S) (*C, error) { return &change, nil })
}

// AppendAll is [Append] for several changes, all or none, in a log that very many runs write to.
// It returns the position of the first.
func AppendAll[T any](ctx context.Context, store memory.Store, log memory.LogID, changes []T) (first int, err error) {
	err = extend(ctx, store, log, func() ([]memory.Entry, error) {
		first, err = length(ctx, store, log)
		if err != nil {
			return nil, err
		}
		return encode(first, changes...)
	})
	return first, err
}

// The writers of one log in this process take turns. A thousand runs that raced
// instead would make half a million attempts.
var (
	turns    [64]sync.Mutex
	turnSeed = maphash.MakeSeed()
)

// extend appends the entries that compose returns, and asks again if another process was first.
func extend(ctx context.Context, store memory.Store, log memory.LogID, compose func() ([]memory.Entry, error)) error {
	turn := &turns[maphash.Comparable(turnSeed, log)%uint64(len(turns))]
	turn.Lock()
	defer turn.Unlock()
	for {
		entries, err := compose()
		if err != nil || len(entries) == 0 {
			return err
		}
		if err := write(ctx, store, log, entries); !errors.Is(err, memory.ErrConflict) {
			return err
		}
	}
}
