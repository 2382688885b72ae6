package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// defaultTimeout limits a call to a tool that sets no Timeout.
const defaultTimeout = 2 * time.Minute

// ErrTimeout is the error of a call that outlasted its tool's Timeout.
var ErrTimeout = errors.New("the tool timed out")

type callKey struct{}

// CallKey returns the [Call.Key] of the call that ctx belongs to, or "" outside one.
func CallKey(ctx context.Context) string {
	call, _ := ctx.Value(callKey{}).(Call)
	return call.Key
}

// Seen returns a version from the [Call.Seen] of the call that ctx belongs to, or "".
func Seen(ctx context.Context, name string) string {
	call, _ := ctx.Value(callKey{}).(Call)
	return call.Seen[name]
}

type outcome struct {
	result Result
	err    error
}

// Invoke runs one call within the tool's limits. A panic becomes an error, and
// the result is made valid UTF-8 and cut at 32 MiB, with a note of either.
//
// Invoke returns [ErrTimeout] at the timeout and ctx.Err() when ctx ends, unless
// the result is already there. A tool that ignores its context is left running.
func (t Tool) Invoke(ctx context.Context, call Call) (Result, error) {
	if t.err != nil || t.Run == nil {
		return Result{}, t.Check()
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	callCtx := context.WithValue(ctx, callKey{}, call)
	timeout := cmp.Or(t.Timeout, defaultTimeout)
	if timeout > 0 {
		var cancel context.CancelFunc
		callCtx, cancel = context.WithTimeout(callCtx, timeout)
		defer cancel()
	}

	done := make(chan outcome, 1)
	go t.run(callCtx, call, done)
	var out outcome
	select {
	case out = <-done:
	case <-callCtx.Done():
		select {
		case out = <-done:
		default:
			out.err = callCtx.Err()
		}
	}

	switch {
	case out.err == nil:
		return out.result.bounded(), nil
	case errors.Is(out.err, ErrPending), callCtx.Err() == nil:
		return Result{Seen: out.result.Seen}, out.err
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	default:
		return Result{}, fmt.Errorf("%w after %v; it may have done part of its work", ErrTimeout, timeout)
	}
}

// run sends one outcome however Run ends, runtime.Goexit included.
func (t Tool) run(ctx context.Context, call Call, done chan<- outcome) {
	out := outcome{err: errExited}
	defer func() {
		if cause := recover(); cause != nil {
			out.err = fmt.Errorf("the tool panicked: %v", cause)
		}
		done <- out
	}()
	growStack()
	out.result, out.err = t.Run(ctx, call)
}

// growStack enlarges a new goroutine's stack in one step, while there is little
// to move. Left to grow under the decoder and the validator, it is copied
// several times, which doubles the cost of a small call.
//
//go:noinline
func growStack() {
	var frame [8 << 10]byte
	runtime.KeepAlive(&frame)
}

var errExited = errors.New("the tool exited without a result")
