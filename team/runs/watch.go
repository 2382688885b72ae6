package runs

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/team"
)

// ErrNoSuchEvent refuses to watch from a number that a run has not reached.
var ErrNoSuchEvent = errors.New("the run has no such event")

// maxLive bounds the unnumbered events that wait for a slow reader. Further ones are dropped.
const maxLive = 256

// A Watch says which of a run's events are wanted.
type Watch struct {
	// After is the number of the last event that has been seen, or 0.
	After int
	// Live adds the events that are not stored: fragments of replies, retries and warnings.
	// They come only while this process's goroutines work on the run. A slow reader misses
	// some, and the reply with the same Agent and Step takes the place of its fragments.
	Live bool
}

// Watch yields a run's events in order, each once, and waits for more until the run has
// ended. It waits through a pause. An error is the last thing that it yields. The run
// never waits for a watcher, and goes on without one.
func (m *Manager) Watch(ctx context.Context, runID string, what Watch) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(m.life, func() { cancel(ErrClosed) })()

		f, done := m.feeds.use(runID)
		defer done()
		w := &watcher{Watch: what, manager: m, feed: f, wake: make(chan struct{}, 1), replied: map[string]int{}}
		defer w.join()()
		err := w.follow(ctx, func(e Event) bool { return yield(e, nil) })
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			yield(Event{}, err)
		}
	}
}

// Count returns the number of a run's newest event, and whether the run has ended with it.
func (m *Manager) Count(ctx context.Context, runID string) (events int, ended bool, err error) {
	f, done := m.feeds.use(runID)
	defer done()
	at, err := f.current(ctx)
	return at.count, at.ended(), err
}

func (p position) ended() bool { return p.stage == team.RunFinished && p.fresh && !p.driven }

// current numbers all that has happened so far.
func (f *feed) current(ctx context.Context) (position, error) {
	at, err := f.advance(ctx, true)
	if err == nil && !at.fresh { // another process numbered first, or its clock is ahead
		return f.advance(ctx, true)
	}
	return at, err
}

type watcher struct {
	Watch
	manager *Manager
	feed    *feed
	wake    chan struct{}
	live    []Event        // guarded by feed.mu
	replied map[string]int // the newest step of each agent whose reply has been yielded
	checked time.Time      // when it last looked whether the run was left to itself
}

func (w *watcher) join() (leave func()) {
	f := w.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers[w] = true
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.watchers, w)
	}
}

func (w *watcher) offer(e Event) {
	if w.Live && len(w.live) < maxLive {
		w.live = append(w.live, e)
		signal(w.wake)
	}
}

func (w *watcher) takeLive() []Event {
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
	live := w.live
	w.live = nil
	return live
}

func (w *watcher) follow(ctx context.Context, yield func(Event) bool) error {
	at, err := w.feed.current(ctx)
	if err == nil && (w.After < 0 || w.After > at.count) {
		return fmt.Errorf("%w: %d is not from 0 to %d", ErrNoSuchEvent, w.After, at.count)
	}
	var live []Event
	for err == nil {
		stopped, failure := w.deliver(ctx, at.count, live, yield)
		if stopped || failure != nil || at.ended() {
			return failure
		}
		if !at.driven {
			w.rescue(ctx)
		}
		select {
		case <-w.wake:
		case <-time.After(at.wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		// What a fragment follows is numbered first.
		live = w.takeLive()
		at, err = w.feed.advance(ctx, len(live) > 0 && w.feed.hasNews())
	}
	return err
}

func (f *feed) hasNews() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.changed) > 0
}

// deliver yields the events up to a number, and then the live ones that they have not outdated.
func (w *watcher) deliver(ctx context.Context, count int, live []Event, yield func(Event) bool) (stopped bool, err error) {
	for w.After < count {
		events, err := w.feed.page(ctx, w.After, count)
		if err != nil {
			return false, err
		}
		if len(events) == 0 {
			return false, unknownRun(w.feed.runID)
		}
		for _, e := range events {
			if !yield(e) {
				return true, nil
			}
			w.After = e.Number
			if w.Live && e.Kind == agent.Reply {
				w.replied[e.Agent] = e.Step
			}
		}
	}
	for _, e := range live {
		if (e.Kind == agent.Warning || e.Step > w.replied[e.Agent]) && !yield(e) {
			return true, nil
		}
	}
	return false, nil
}

// rescue takes up the run if its process has died, so that a watcher need not wait for a sweep.
func (w *watcher) rescue(ctx context.Context) {
	if !w.manager.recovering.Load() || time.Since(w.checked) <= maxPoll {
		return
	}
	w.checked = time.Now()
	err := w.manager.takeUp(ctx, w.feed.runID)
	if ctx.Err() == nil {
		w.manager.warn(w.feed.runID, err)
	}
}
