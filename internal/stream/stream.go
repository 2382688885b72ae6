// Package stream turns work that reports events from many goroutines into an iterator.
package stream

import (
	"context"
	"iter"
)

// Of runs work while the iterator is ranged over, and yields what it emits. Last
// comes the event and the error that work returns. Leaving the loop early
// cancels the work and waits for it, so nothing is left running.
func Of[E any](ctx context.Context, work func(ctx context.Context, emit func(E)) (E, error)) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events := make(chan E)
		defer func() {
			cancel()
			for range events { //nolint:revive // draining lets the work end
			}
		}()

		var last E
		var err error
		go func() {
			defer close(events)
			last, err = work(ctx, func(e E) { events <- e })
		}()
		for e := range events {
			if !yield(e, nil) {
				return
			}
		}
		yield(last, err)
	}
}
