// Package seat is what ties an agent to the run that it works in.
package seat

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/agentteam/agentteam/internal/account"
	"github.com/agentteam/agentteam/internal/board"
	"github.com/agentteam/agentteam/internal/pool"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A Seat is one agent's place in a run.
type Seat struct {
	Store   memory.Store
	Log     memory.LogID
	Account *account.Account
	Secrets *secrets.Run
	Depth   int           // the delegations between it and the root
	Timeout time.Duration // after which it has failed; zero for none

	// Brief is called if the log is empty, for what to begin it with.
	Brief func(ctx context.Context) (Brief, error)
	// Condense is called while the results that it is to read do not fit. It returns
	// fewer or shorter ones that stand for them, or an error that pauses or fails the agent.
	Condense func(ctx context.Context, inputs []Input, room Room) ([]Input, error)
	// DelegateTool names the tool whose results are other agents' answers, if it has one.
	DelegateTool string

	Board  *board.Board             // nil outside a team
	Knows  func(author string) bool // whether it gets a peer's result in full, and so needs no excerpt
	Pool   *pool.Pool               // set under the shared policy
	IsPeer func(path string) bool   // whether a log is that of a member of its own team
	Team   string                   // the path of its team
}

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
	return unsaved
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

// Recovered turns a panic in a user's code into an error, so that it
// does not take a whole service down from one of our goroutines.
func Recovered(do func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return do()
}
