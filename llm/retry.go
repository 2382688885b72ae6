package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

func (c *Client) retry(ctx context.Context, limiter *limiter, onRetry func(error, time.Duration), attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errSaturated), !errors.Is(err, ErrRateLimit) && !errors.Is(err, ErrUnavailable):
			return err
		case n >= c.cfg.MaxAttempts, n >= unansweredAttempts && !limiter.answered.Load():
			return fmt.Errorf("gave up at attempt %d: %w", n, err)
		}
		wait := c.cfg.wait(n, err)
		if onRetry != nil {
			onRetry(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting to retry after: %s", ctx.Err(), err.Error())
		}
	}
}

// wait returns how long to hold off after err, the nth failure in a row.
func (cfg *ClientConfig) wait(n int, err error) time.Duration {
	backoff := cfg.Backoff
	for ; n > 1 && backoff < cfg.MaxWait/2; n-- {
		backoff *= 2
	}
	backoff = min(backoff, cfg.MaxWait/2)
	backoff -= rand.N(backoff/2 + 1)
	return max(backoff, min(details(err).RetryAfter, cfg.MaxWait))
}
