package recording

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/tape"
)

func (t *playingTrack) Decide(call tape.ToolCall, now *tape.Decision) *tape.Decision {
	if !t.takesApprovals() {
		return now
	}
	if decision := t.own.decisions[call.Place]; decision != nil {
		return decision
	}
	if c, _ := t.resultOf(call); c != nil && t.isRecorded(call) {
		return &tape.Decision{Approve: true} // its preview refused it, which the result says
	}
	return now
}

// isRecorded reports whether a call's result is to come from the recording.
func (t *playingTrack) isRecorded(call tape.ToolCall) bool {
	return call.Source == tape.PeerLog || call.Source == tape.World && t.options.Tools && !t.own.delegates[call.Place]
}

// resultOf returns the cue of a call's result, if it is among those that come next.
func (t *playingTrack) resultOf(call tape.ToolCall) (*cue, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.own.cues {
		if c.Step > 0 {
			break
		}
		if c.Call == call.Place {
			return c, t.err
		}
	}
	return nil, t.err
}

func (t *playingTrack) Invoke(ctx context.Context, call tape.ToolCall, run func(context.Context) bool) (*tape.Result, error) {
	c, err := t.resultOf(call)
	if err != nil {
		return nil, err
	}
	recorded := t.isRecorded(call)
	switch {
	case c == nil && recorded:
		return nil, t.noResult(ctx)
	case c != nil && recorded:
		if err := t.turn(ctx, c); err != nil {
			return nil, err
		}
		return c.Result.result()
	case c != nil && call.Source == tape.Self:
		if err := t.turnToRun(ctx, c); err != nil {
			return nil, err
		}
	}
	working, done := t.Busy(ctx)
	answered := run(working)
	done()
	if !answered || c == nil {
		return nil, nil
	}
	return nil, t.turn(ctx, c)
}

// turnToRun waits until a call of one of the agent's own tools may run. A fact is on the
// board a moment before its call is recorded, so a peer may have read it ahead of the call's turn.
func (t *playingTrack) turnToRun(ctx context.Context, c *cue) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	mayRun := func() bool { return c.played || t.isDue(c) || t.lackingFacts > 0 }
	return t.await(ctx, wait{script: c.script, over: mayRun, poll: true, reason: t.whoIsNext})
}

// noResult returns the error of a call that had no result when the recording ended.
func (t *playingTrack) noResult(ctx context.Context) error {
	t.mu.Lock()
	at := slices.IndexFunc(t.own.cues, func(c *cue) bool { return c.End != "" })
	var end *cue
	if at >= 0 {
		end = t.own.cues[at]
	}
	t.mu.Unlock()
	if end == nil {
		return tape.ErrNoResult
	}
	return t.cutShort(ctx, end, nil)
}

func (t *playingTrack) Settle(ctx context.Context, call tape.ToolCall, _ tape.Result) error {
	c, err := t.resultOf(call)
	if err != nil {
		return err
	}
	if c == nil {
		next, _ := t.upcoming()
		if next == nil || next.End == "" || next.Error == "" {
			return t.unexpected(&Event{Call: call.Place, Tool: call.Name}, next)
		}
		return t.cutShort(ctx, next, nil)
	}
	if err := t.turn(ctx, c); err != nil {
		return err
	}
	if err := t.restartFor(ctx, c); err != nil {
		return err
	}
	_ = t.own.conversation.follow(c.Event) // a result cannot be damaged
	t.done(c)
	return t.agent.Log.PadTo(ctx, c.At)
}
