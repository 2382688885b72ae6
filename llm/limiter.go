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

// A limiter admits the calls to one endpoint, in order of arrival.
type limiter struct {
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

func newLimiter(cfg *ClientConfig) *limiter {
	ceiling := cmp.Or(max(cfg.Concurrency, 0), math.MaxInt)
	return &limiter{
		cfg: cfg, limit: ceiling, ceiling: ceiling,
		front: make(chan struct{}, 1), changed: make(chan struct{}, 1),
	}
}

// call runs attempt when its turn has come, and adapts to the outcome.
func (l *limiter) call(ctx context.Context, tokens int, attempt func() (Usage, error)) error {
	round, err := l.enter(ctx, tokens)
	if err != nil {
		return err
	}
	var usage Usage
	err = errPanicked // unless attempt returns
	defer func() { l.leave(round, usage.Total()-tokens, err) }()
	usage, err = attempt()
	return err
}

func (l *limiter) enter(ctx context.Context, tokens int) (round int, err error) {
	l.mu.Lock()
	giveUps := l.giveUps
	l.waiting++
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		l.waiting--
		l.mu.Unlock()
	}()

	select {
	case l.front <- struct{}{}:
		defer func() { <-l.front }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		var due <-chan time.Time
		l.mu.Lock()
		switch now := time.Now(); {
		case l.giveUps != giveUps:
			defer l.mu.Unlock()
			return 0, fmt.Errorf("%w: %w", errSaturated, l.gaveUpOn)
		case now.Before(l.next):
			due = time.After(l.next.Sub(now))
		case l.running < l.limit:
			defer l.mu.Unlock()
			l.running++
			l.next = now.Add(max(share(1, l.cfg.RequestsPerMinute), share(tokens, l.cfg.TokensPerMinute)))
			return l.round, nil
		}
		l.mu.Unlock()
		select {
		case <-due:
		case <-l.changed:
		case <-ctx.Done():
		}
	}
	return 0, ctx.Err()
}

// leave frees a place and adapts in one step, so that running never counts a call that was refused.
func (l *limiter) leave(round, extraTokens int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	switch {
	case err == nil:
		l.succeeded(extraTokens)
	case errors.Is(err, ErrRateLimit):
		l.throttled(round, err)
	}
	if err == nil || errors.Is(err, ErrRateLimit) || details(err).Status != 0 {
		l.answered.Store(true)
	}
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// succeeded charges the tokens that a call used beyond those it announced.
func (l *limiter) succeeded(extraTokens int) {
	l.next = l.next.Add(share(extraTokens, l.cfg.TokensPerMinute))
	l.refused = 0
	l.streak++
	demand := 1 + l.running + l.waiting // with the call that just ended
	if l.limit < min(l.ceiling, demand) && l.streak >= calmCalls && time.Now().After(l.calmAt) {
		l.limit++
	}
}

func (l *limiter) throttled(round int, err error) {
	// Refusals come back fast, so the calls still running after the last of
	// them are as many as the server takes.
	l.limit = min(l.limit, max(l.running, 1))
	l.streak = 0
	if round == l.round {
		l.round++
		l.refused++
	}
	if l.refused >= max(l.cfg.MaxAttempts, defaultAttempts) {
		l.giveUps++
		l.gaveUpOn, l.refused = err, 0
	}
	now, pause := time.Now(), l.cfg.wait(l.refused, err)
	if until := now.Add(pause); until.After(l.next) {
		l.next = until
		l.calmAt = now.Add(calmPauses * pause)
	}
}

// share returns the part of a minute that n takes of an allowance.
func share(n, perMinute int) time.Duration {
	if n <= 0 || perMinute <= 0 {
		return 0
	}
	return time.Duration(math.Ceil(float64(time.Minute) * float64(n) / float64(perMinute)))
}
