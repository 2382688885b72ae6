package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

const (
	// DefaultTimeout limits a call to a tool that sets no Timeout.
	DefaultTimeout = 2 * time.Minute

	// MaxResultBytes is how much of one result, text and images together,
	// [Tool.Invoke] keeps.
	MaxResultBytes = 32 << 20
)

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
// the result is made valid UTF-8 and cut at [MaxResultBytes], with a note of either.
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
	timeout := cmp.Or(t.Timeout, DefaultTimeout)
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

// bounded keeps the start of the text, then as many whole images and files as fit.
func (r Result) bounded() Result {
	r.Text = plain.Valid(r.Text)
	room := MaxResultBytes - len(r.Text)
	if room < 0 {
		kept := strings.ToValidUTF8(r.Text[:MaxResultBytes], "")
		r.Text = fmt.Sprintf("%s\n[%d more bytes were discarded: a result may have %d MiB]", kept, len(r.Text)-len(kept), MaxResultBytes>>20)
	}
	r.Images = keepWhole(&r, &room, "images", r.Images, func(image llm.Image) int { return len(image.Data) })
	r.Files = keepWhole(&r, &room, "files", r.Files, func(file llm.File) int { return len(file.Data) })
	return r
}

// keepWhole returns as many of a result's attachments as there is room for, and says in its text what is missing.
func keepWhole[T any](r *Result, room *int, kind string, all []T, size func(T) int) []T {
	for i, attachment := range all {
		if size(attachment) > *room {
			r.Text += fmt.Sprintf("\n[%d of %d %s were discarded: a result may have %d MiB]", len(all)-i, len(all), kind, MaxResultBytes>>20)
			return append(all[:0:0], all[:i]...)
		}
		*room -= size(attachment)
	}
	return all
}
