package recording

import (
	"context"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/internal/tape"
)

// An order holds all agents to one sequence of events. The player's lock guards it.
type order struct {
	queue    []*cue // the first is due
	progress int    // counts whatever shows that the run is alive
	working  map[*work]bool

	err    error
	failed chan struct{} // closed when err is set
}

// A work is a user's code that is running. It is idle while an agent that it has started waits.
type work struct {
	within  *work
	waiting int
}

type workKey struct{}

// Busy implements [tape.Tape].
func (p *Player) Busy(ctx context.Context) (context.Context, func()) {
	within, _ := ctx.Value(workKey{}).(*work)
	w := &work{within: within}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.working[w] = true
	return context.WithValue(ctx, workKey{}, w), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.working, w)
		p.progress++
	}
}

func countWaiting(ctx context.Context, n int) {
	for w, _ := ctx.Value(workKey{}).(*work); w != nil; w = w.within {
		w.waiting += n
	}
}

func (o *order) isBusy() bool {
	for w := range o.working {
		if w.waiting == 0 {
			return true
		}
	}
	return false
}

// fail ends the playback for every agent, and returns the first failure.
func (o *order) fail(format string, args ...any) error {
	if o.err == nil {
		o.err = fmt.Errorf("%w: %s", tape.ErrDiffers, fmt.Sprintf(format, args...))
		close(o.failed)
	}
	return o.err
}

// play marks an agent's cues as played, up to c, and wakes whoever is next.
func (o *order) play(c *cue) {
	for script := c.script; !c.played; script.cues = script.cues[1:] {
		script.cues[0].played = true
	}
	for len(o.queue) > 0 && o.queue[0].played {
		o.queue = o.queue[1:]
	}
	o.progress++
	c.script.wake()
	if len(o.queue) > 0 {
		o.queue[0].script.wake()
	}
}

func (s *script) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// next returns the agent's next cue that is no observation, or nil.
func (s *script) next() *cue {
	for _, c := range s.cues {
		if !c.isObservation() {
			return c
		}
	}
	return nil
}

func (o *order) isDue(c *cue) bool {
	return c.script.next() == c && (c.script.delegates[c.Call] || o.queue[0] == c)
}

// A wait is for something that another agent has to do.
type wait struct {
	script *script
	over   func() bool
	poll   bool          // nothing tells the player when it is over
	reason func() string // for which it is not
}

// Polling starts fast, since a post follows its author's end at once, and slows down.
const (
	pollInterval    = 200 * time.Microsecond
	maxPollInterval = 100 * time.Millisecond
)

// await releases the player's lock while it waits. It fails the playback if nothing happens
// for too long, which is the only sign of an agent that will never begin.
func (p *Player) await(ctx context.Context, w wait) error {
	countWaiting(ctx, 1)
	defer countWaiting(ctx, -1)
	patience := time.NewTimer(p.options.Patience)
	defer patience.Stop()
	for progress, pause := p.progress, pollInterval; p.err == nil && !w.over(); pause = min(2*pause, maxPollInterval) {
		var poll <-chan time.Time
		if w.poll {
			poll = time.After(pause)
		}
		changed, expired := w.script.changed, false
		p.mu.Unlock()
		select {
		case <-changed:
		case <-poll:
		case <-p.failed:
		case <-ctx.Done():
		case <-patience.C:
			expired = true
		}
		p.mu.Lock()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case expired && progress == p.progress && !p.isBusy() && !w.over():
			return p.fail("nothing has happened for %v: %s", p.options.Patience, w.reason())
		case expired:
			progress = p.progress
			patience.Reset(p.options.Patience)
		}
	}
	return p.err
}

// awaitTurn waits until a cue is due.
func (p *Player) awaitTurn(ctx context.Context, c *cue) error {
	return p.await(ctx, wait{script: c.script, over: func() bool { return c.played || p.isDue(c) }, reason: p.whoIsNext})
}

func (p *Player) whoIsNext() string {
	if len(p.queue) == 0 {
		return "a call that was answered in the recording has no result"
	}
	return p.absence(p.queue[0].script.next())
}

// absence explains a cue that has not come.
func (p *Player) absence(c *cue) string {
	if c.script.decisions[c.Call] != nil && !p.takesApprovals() {
		return fmt.Sprintf("call %s (%s) of %s waits for approval; decide on it, or take the approvals from the recording", c.Call, c.Tool, c.Agent)
	}
	text := fmt.Sprintf("in the recording %s %s next, and now it does not", c.Agent, c)
	if c.Call != "" && !p.options.Tools {
		text += "; if the call has asked a question, answer it, or take the tools' results from the recording"
	}
	return text
}

func (p *Player) takesApprovals() bool { return p.options.Approvals || p.options.Tools }
