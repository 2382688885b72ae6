package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// After a 429, an endpoint is offered more concurrency only once this many calls
// have succeeded and this many times the pause has passed. That bounds both the
// share of attempts and the share of time that trying costs.
const (
	calmCalls  = 6
	calmPauses = 5
)

// errSaturated ends the calls that queue for an endpoint which refuses everything.
// Otherwise each would sit out its own attempts, one after another.
var errSaturated = errors.New("the endpoint keeps refusing every call")

var errPanicked = errors.New("the call panicked")

// An endpoint admits the calls to one server, in order of arrival.
type endpoint struct {
	cfg      *ClientConfig
	answered atomic.Bool   // something is known to listen there
	front    chan struct{} // held by the caller at the front of the queue
	changed  chan struct{} // wakes that caller

	mu       sync.Mutex
	waiting  int
	running  int
	limit    int       // on running: adapts, up to ceiling
	ceiling  int       // the configured concurrency
	next     time.Time // no call starts earlier
	round    int       // counts pauses; the 429s of calls begun in one round are one event
	refused  int       // rounds since the last success
	streak   int       // successes since the last 429
	calmAt   time.Time // limit stays put until then
	giveUps  int       // how often the queue was sent away
	gaveUpOn error
}

func newEndpoint(cfg *ClientConfig) *endpoint {
	ceiling := cmp.Or(max(cfg.Concurrency, 0), math.MaxInt)
	return &endpoint{
		cfg: cfg, limit: ceiling, ceiling: ceiling,
		front: make(chan struct{}, 1), changed: make(chan struct{}, 1),
	}
}

// call runs attempt when its turn has come, and adapts to the outcome.
func (e *endpoint) call(ctx context.Context, tokens int, attempt func() (Usage, error)) error {
	round, err := e.enter(ctx, tokens)
	if err != nil {
		return err
	}
	var usage Usage
	err = errPanicked // unless attempt returns
	defer func() { e.leave(round, usage.Total()-tokens, err) }()
	usage, err = attempt()
	return err
}

func (e *endpoint) enter(ctx context.Context, tokens int) (round int, err error) {
	e.mu.Lock()
	giveUps := e.giveUps
	e.waiting++
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		e.waiting--
		e.mu.Unlock()
	}()

	select {
	case e.front <- struct{}{}:
		defer func() { <-e.front }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		var due <-chan time.Time
		e.mu.Lock()
		switch now := time.Now(); {
		case e.giveUps != giveUps:
			defer e.mu.Unlock()
			return 0, fmt.Errorf("%w: %w", errSaturated, e.gaveUpOn)
		case now.Before(e.next):
			due = time.After(e.next.Sub(now))
		case e.running < e.limit:
			defer e.mu.Unlock()
			e.running++
			e.next = now.Add(max(share(1, e.cfg.RequestsPerMinute), share(tokens, e.cfg.TokensPerMinute)))
			return e.round, nil
		}
		e.mu.Unlock()
		select {
		case <-due:
		case <-e.changed:
		case <-ctx.Done():
		}
	}
	return 0, ctx.Err()
}

// leave frees a place and adapts in one step, so that running never counts a call that was refused.
func (e *endpoint) leave(round, extraTokens int, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running--
	switch {
	case err == nil:
		e.succeeded(extraTokens)
	case errors.Is(err, ErrRateLimit):
		e.throttled(round, err)
	}
	if err == nil || errors.Is(err, ErrRateLimit) || details(err).Status != 0 {
		e.answered.Store(true)
	}
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

// succeeded charges the tokens that a call used beyond those it announced.
func (e *endpoint) succeeded(extraTokens int) {
	e.next = e.next.Add(share(extraTokens, e.cfg.TokensPerMinute))
	e.refused = 0
	e.streak++
	demand := 1 + e.running + e.waiting // with the call that just ended
	if e.limit < min(e.ceiling, demand) && e.streak >= calmCalls && time.Now().After(e.calmAt) {
		e.limit++
	}
}

func (e *endpoint) throttled(round int, err error) {
	// Refusals come back fast, so the calls still running after the last of
	// them are as many as the server takes.
	e.limit = min(e.limit, max(e.running, 1))
	e.streak = 0
	if round == e.round {
		e.round++
		e.refused++
	}
	if e.refused >= max(e.cfg.MaxAttempts, defaultAttempts) {
		e.giveUps++
		e.gaveUpOn, e.refused = err, 0
	}
	now, pause := time.Now(), e.cfg.wait(e.refused, err)
	if until := now.Add(pause); until.After(e.next) {
		e.next = until
		e.calmAt = now.Add(calmPauses * pause)
	}
}

// share returns the part of a minute that n takes of an allowance.
func share(n, perMinute int) time.Duration {
	if n <= 0 || perMinute <= 0 {
		return 0
	}
	return time.Duration(math.Ceil(float64(time.Minute) * float64(n) / float64(perMinute)))
}
