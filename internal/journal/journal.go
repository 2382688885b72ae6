// Package journal keeps state that several agents share, perhaps from several
// machines, as a log of changes.
package journal

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/agentteam/agentteam/memory"
)

// A Place says where a journal is kept. The zero value is this process alone.
type Place struct {
	Store  memory.Store
	Log    memory.LogID
	Remote bool // other processes write to it as well
}

// A Journal serialises changes of type T to some state. The state belongs to the
// caller, who may touch it only inside apply and decide.
type Journal[T any] struct {
	place Place
	apply func(T)

	mu      sync.Mutex
	next    int
	loaded  bool
	changed chan struct{} // closed at the next change; nil while nobody waits
}

// New returns a journal that gives every change, old and new, to apply.
func New[T any](place Place, apply func(T)) *Journal[T] {
	return &Journal[T]{place: place, apply: apply}
}

// ErrWait is returned by a decide function that wants to be asked again after the
// next change. What it returns beside it is recorded first.
var ErrWait = errors.New("wait for a change")

// pollInterval is about how often a waiter looks for changes made by other processes.
const pollInterval = 200 * time.Millisecond

// Update calls decide on the current state and records the change that it
// returns, if any. When another process got there first, it asks again.
func (j *Journal[T]) Update(ctx context.Context, decide func() (*T, error)) error {
	for {
		changed, err := j.try(ctx, decide)
		if errors.Is(err, memory.ErrConflict) && j.place.Remote {
			continue
		}
		if !errors.Is(err, ErrWait) {
			return err
		}
		var poll <-chan time.Time
		if j.place.Remote {
			poll = time.After(pollInterval/2 + rand.N(pollInterval))
		}
		select {
		case <-changed:
		case <-poll:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Read calls read on the current state.
func (j *Journal[T]) Read(ctx context.Context, read func()) error {
	return j.Update(ctx, func() (*T, error) {
		read()
		return nil, nil
	})
}

func (j *Journal[T]) try(ctx context.Context, decide func() (*T, error)) (<-chan struct{}, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.place.Store != nil && (j.place.Remote || !j.loaded) {
		if err := j.catchUp(ctx); err != nil {
			return nil, err
		}
	}
	change, err := decide()
	if change != nil {
		if err := j.save(ctx, change); err != nil {
			return nil, err
		}
		j.advance(*change)
	}
	if errors.Is(err, ErrWait) && j.changed == nil {
		j.changed = make(chan struct{})
	}
	return j.changed, err
}

func (j *Journal[T]) catchUp(ctx context.Context) error {
	for e, err := range memory.Entries(ctx, j.place.Store, j.place.Log, j.next) {
		if err != nil {
			return err
		}
		change, err := Decode[T](j.place.Log, &e)
		if err != nil {
			return err
		}
		j.advance(change)
	}
	j.loaded = true
	return nil
}

func (j *Journal[T]) save(ctx context.Context, change *T) error {
	if j.place.Store == nil {
		return nil
	}
	entries, err := encode(j.next, change)
	if err != nil {
		return err
	}
	return write(ctx, j.place.Store, j.place.Log, entries)
}

func (j *Journal[T]) advance(change T) {
	j.next++
	j.apply(change)
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
}

// Append records one change, whatever the state.
func Append[T any](ctx context.Context, store memory.Store, log memory.LogID, change T) error {
	next, err := length(ctx, store, log)
	if err != nil {
		return err
	}
	j := New(Place{Store: store, Log: log, Remote: true}, func(T) {})
	j.next = next
	return j.Update(ctx, func() (*T, error) { return &change, nil })
}

// All returns the changes recorded in a log, oldest first.
func All[T any](ctx context.Context, store memory.Store, log memory.LogID) ([]T, error) {
	var all []T
	err := New(Place{Store: store, Log: log}, func(change T) { all = append(all, change) }).Read(ctx, func() {})
	return all, err
}
