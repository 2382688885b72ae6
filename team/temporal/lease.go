package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
)

const (
	beatsPerTimeout = 3  // so that a lease outlasts one that is lost
	driftShare      = 10 // a lease ends a tenth early, for clocks that drift
)

var (
	errCancelled = fmt.Errorf("%w by the run's workflow", context.Canceled)
	errReleased  = errors.New("the job is over")
)

// A lease is an attempt's right to write to the store. Temporal gives a job to no
// other worker until a heartbeat's timeout has passed, so each heartbeat that it
// accepts extends the right that far.
//
// A worker may still freeze between the check and the write. But an append names
// its position, which was read before the check: it fails if the successor has
// written to that log, and otherwise the successor will read it.
type lease struct {
	client   client.Client
	token    []byte
	timeout  time.Duration
	stop     context.CancelCauseFunc
	expiry   atomic.Pointer[time.Time]
	released atomic.Bool // for whatever outlives the attempt
}

type leaseKey struct{}

// leased calls work under the lease of an activity. Its context ends when the
// activity is cancelled, the lease is lost, the worker stops or the store fails.
func leased(ctx context.Context, work func(context.Context) error) error {
	info := activity.GetInfo(ctx)
	l := &lease{client: activity.GetClient(ctx), token: info.TaskToken, timeout: info.HeartbeatTimeout}
	l.expiry.Store(new(time.Time))
	ctx, l.stop = context.WithCancelCause(context.WithValue(ctx, leaseKey{}, l))

	defer l.released.Store(true)
	var beating sync.WaitGroup
	defer beating.Wait()
	defer l.stop(nil)
	beating.Go(func() { l.keep(ctx) })
	// The task may have waited for a frozen worker.
	if err := l.check(ctx); err != nil {
		return err
	}
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (l *lease) keep(ctx context.Context) {
	for beats := time.Tick(l.timeout / beatsPerTimeout); ; {
		select {
		case <-ctx.Done():
			return
		case <-beats:
			// A server that does not answer has until the lease expires.
			if err := l.renew(ctx); err != nil && (unlessGone(err) == nil || l.expired()) {
				l.stop(err)
			}
		}
	}
}

func (l *lease) expired() bool { return time.Now().After(*l.expiry.Load()) }

// check returns nil if the attempt is still the job's only one.
func (l *lease) check(ctx context.Context) error {
	for l.expired() {
		if err := l.renew(ctx); err != nil {
			l.stop(err)
			return err
		}
	}
	if l.released.Load() {
		return errReleased
	}
	return nil
}

// renew heartbeats through the client, since [activity.RecordHeartbeat] neither
// sends every heartbeat nor says whether one was accepted.
func (l *lease) renew(ctx context.Context) error {
	expiry := time.Now().Add(l.timeout - l.timeout/driftShare)
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	switch err := l.client.RecordActivityHeartbeat(ctx, l.token); {
	case sdk.IsCanceledError(err):
		l.stop(errCancelled) // and the agent may still log where it stopped
	case err != nil:
		return fmt.Errorf("renewing the job's lease: %w", err)
	}
	l.expiry.Store(&expiry)
	return nil
}
