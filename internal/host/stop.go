package host

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// An InterruptError is returned by one of the runtime's own tools when the run
// cannot go on. The call stays open, and the model never reads the error.
type InterruptError struct{ Err error }

func (i InterruptError) Error() string { return i.Err.Error() }

// Halts reports whether err stops a whole run, and not only the agent that met it.
func Halts(err error) bool {
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		return limit.Limit != "steps"
	}
	_, unsaved := errors.AsType[*memory.WriteError](err)
	return unsaved || errors.Is(err, tape.ErrDiffers) || errors.Is(err, tape.ErrOver)
}

// WithinTime returns a context that ends at a run's resolved limit on time.
func WithinTime(ctx context.Context, limits policy.Limits) (context.Context, context.CancelFunc) {
	return WithinTimeFrom(ctx, limits, time.Now())
}

// WithinTimeFrom is [WithinTime] for a run that started or resumed at start.
func WithinTimeFrom(ctx context.Context, limits policy.Limits, start time.Time) (context.Context, context.CancelFunc) {
	if limits.Time == math.MaxInt64 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, start.Add(limits.Time), &policy.LimitError{Limit: "time", Value: limits.Time.String()})
}
