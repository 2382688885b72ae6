package agent

import (
	"context"
	"fmt"
	"time"
)

// A deadline is a countdown that can be paused. The zero value never ends.
type deadline struct {
	timer *time.Timer
	ends  time.Time
}

// start returns a context that ends with [ErrDeadline] when the time has run out.
func (d *deadline) start(ctx context.Context, timeout time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	d.ends = time.Now().Add(timeout)
	d.timer = time.AfterFunc(timeout, func() { cancel(fmt.Errorf("%w of %v", ErrDeadline, timeout)) })
	return ctx, func() {
		d.timer.Stop()
		cancel(nil)
	}
}

// pause stops the clock, and returns what is left for resume.
func (d *deadline) pause() time.Duration {
	if d.timer == nil || !d.timer.Stop() {
		return 0
	}
	return max(time.Until(d.ends), 1)
}

func (d *deadline) resume(left time.Duration) {
	if left > 0 {
		d.ends = time.Now().Add(left)
		d.timer.Reset(left)
	}
}
