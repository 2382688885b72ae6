package scope

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/memory"
)

// A change is something that happens to a state of type S.
type change[S any] interface{ ApplyTo(state *S) }

// A ledger keeps a state of type S as a log of changes of type C. Reading it costs
// the same however old the scope is, since some records repeat the whole state.
type ledger[S any, C change[S]] struct {
	store memory.Store
	log   memory.LogID
}

const recordsPerState = 16

type record[S, C any] struct {
	Before *S `json:"before,omitempty"` // in every recordsPerState-th
	Change C  `json:"change"`
}

// read returns the state, and the position of the next record.
func (l ledger[S, C]) read(ctx context.Context) (state S, next int, err error) {
	entries, err := l.store.Read(ctx, l.log, memory.Query{Newest: true, Limit: recordsPerState})
	if err != nil || len(entries) == 0 {
		return state, 0, err
	}
	newest := entries[0].Pos
	for _, e := range slices.Backward(entries[:min(len(entries), newest%recordsPerState+1)]) {
		var r record[S, C]
		if err := json.Unmarshal(e.Data, &r); err != nil {
			return state, 0, fmt.Errorf("%w: entry %d of the scope's %s: %w", memory.ErrFormat, e.Pos, l.log.Agent, err)
		}
		if r.Before != nil {
			state = *r.Before
		}
		r.Change.ApplyTo(&state)
	}
	return state, newest + 1, nil
}

// update records the change that decide returns for the current state, if any.
func (l ledger[S, C]) update(ctx context.Context, decide func(state *S) (*C, error)) error {
	return extend(ctx, l.store, l.log, func() ([]memory.Entry, error) {
		state, next, err := l.read(ctx)
		if err != nil {
			return nil, err
		}
		change, err := decide(&state)
		if err != nil || change == nil {
			return nil, err
		}
		r := record[S, C]{Change: *change}
		if next%recordsPerState == 0 {
			r.Before = &state
		}
		data, err := json.Marshal(r)
		return []memory.Entry{{Pos: next, Kind: memory.KindRecord, Time: time.Now(), Data: data}}, err
	})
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
		err = store.Append(context.WithoutCancel(ctx), log, entries...)
		if err == nil {
			return nil
		}
		if !errors.Is(err, memory.ErrConflict) {
			return &memory.WriteError{Log: log, Err: err}
		}
	}
}
