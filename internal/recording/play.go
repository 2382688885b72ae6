package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

// stopGrace is how long an agent that was stopped waits for whatever stopped it to do so again.
// After that the player stops the run, as it must if the cause was a person or a clock.
const stopGrace = time.Second

// A playingTrack gives one agent what it was given in the recording, when it is its turn.
type playingTrack struct {
	*Player
	agent tape.Agent
	own   *script
	ended atomic.Bool // its end has been played ahead
}

func (t *playingTrack) Hooked() bool { return t.recording.Stored }

// observe plays the observations that are next, while take accepts them.
func (t *playingTrack) observe(take func(*cue) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.own.cues) > 0 && t.own.cues[0].isObservation() && take(t.own.cues[0]) {
		t.play(t.own.cues[0])
	}
}

func (t *playingTrack) learn(c *cue) bool {
	if c.Model != nil {
		t.own.models[c.Model.value.Name] = c.Model.value
	}
	return c.Model != nil
}

func (t *playingTrack) Info(_ context.Context, _ *llm.Client, model llm.Model) (llm.Info, error) {
	t.observe(t.learn)
	name := model.Info().Name
	if info, ok := t.own.models[name]; ok {
		return info, nil
	}
	if at := slices.Index(t.ModelNames(), name); at >= 0 {
		return t.recording.Models[at].value, nil
	}
	return model.Info(), nil
}

func (t *playingTrack) Restarted() { t.own.restartedFor, _ = t.upcoming() }

// restartFor restarts the agent if the recorded one had been before a cue, and this one has not.
func (t *playingTrack) restartFor(ctx context.Context, c *cue) error {
	if c == nil || !c.Restarted || t.own.restartedFor == c {
		return nil
	}
	t.own.restartedFor = c
	return t.agent.Log.Restart(ctx)
}

func (t *playingTrack) Share(ctx context.Context, _ int) (share int, _ error) {
	next, _ := t.upcoming()
	if err := t.restartFor(ctx, next); err != nil {
		return 0, err
	}
	t.observe(func(c *cue) bool {
		if c.Share == 0 || share > 0 {
			return t.learn(c)
		}
		share = c.Share
		return true
	})
	return share, nil
}

func (t *playingTrack) Behind() bool {
	c := t.first()
	if c == nil || c == t.own.repeatedFor || c.Share == 0 && c.Summary == 0 && c.Read == nil {
		return false
	}
	t.own.repeatedFor = c
	return true
}

// first returns the agent's next cue that does not just describe a model, or nil.
func (t *playingTrack) first() *cue {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.own.cues, func(c *cue) bool { return c.Model == nil })
	if at < 0 {
		return nil
	}
	return t.own.cues[at]
}

// upcoming returns the agent's next cue that is no observation, or nil.
func (t *playingTrack) upcoming() (*cue, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.own.next(), t.err
}

func (t *playingTrack) differs(format string, args ...any) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.fail("%s", t.own.name+fmt.Sprintf(format, args...))
}

// unexpected fails the playback because the agent does something else than its next cue, which may be nil.
func (t *playingTrack) unexpected(now *Event, c *cue) error {
	if c == nil {
		return t.differs(" %s, and the recording has no more of that agent", now)
	}
	return t.differs(" %s, where in the recording it %s", now, c)
}

func (t *playingTrack) turn(ctx context.Context, c *cue) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.awaitTurn(ctx, c)
}

func (t *playingTrack) done(c *cue) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.play(c)
}

func (t *playingTrack) Generate(ctx context.Context, call tape.ModelCall) (*llm.Response, error) {
	now := &Event{Step: call.Step}
	if call.Summary {
		now = &Event{Summary: call.Step}
	}
	c, err := t.upcoming()
	switch {
	case err != nil:
		return nil, err
	case t.wasCutShort(c):
		return nil, t.cutShort(ctx, c, call.Options.Prepare)
	case t.recording.Stored && call.Summary && c != nil && c.Summary == 0:
		return nil, errors.New("the stored run has no summary here") // a store keeps no call that failed
	}
	// A changed request says more than that a summary is missing, or is one too many.
	if c != nil && c.isCall() && c.Request != nil && (c.Summary > 0) == call.Summary {
		if err := t.compare(c, call); err != nil {
			return nil, err
		}
	}
	if c == nil || c.Step != now.Step || c.Summary != now.Summary {
		return nil, t.unexpected(now, c)
	}
	if err := t.turn(ctx, c); err != nil {
		return nil, err
	}
	_ = t.own.conversation.follow(c.Event) // the player has checked them all
	resp, err := t.answer(ctx, c, call.Options)
	t.done(c)
	if resp == nil && !call.Summary && len(c.Failed) > 0 && c.Failed[len(c.Failed)-1].Kind == cancelled {
		if next, _ := t.upcoming(); t.wasCutShort(next) {
			return nil, t.cutShort(ctx, next, nil)
		}
	}
	return resp, err
}

func (t *playingTrack) compare(c *cue, call tape.ModelCall) error {
	recorded, err := t.own.conversation.expand(c.Request)
	if err != nil {
		return t.differs(", step %d: the recording is damaged: %v", call.Step, err)
	}
	req := call.Request
	against := comparison{
		recorded: recorded, redactor: t.agent.Redactor,
		sameMessage: func(i int) bool { return i < c.Request.Kept && t.own.compared.has(i, req.Messages[i]) },
		sameTools:   c.Request.Tools == nil && slices.Equal(t.own.compared.tools, req.Tools),
	}
	diff := against.messagesAndTools(req)
	if diff == "" && !t.recording.Stored {
		diff = against.settings(req)
	}
	switch {
	case diff != "" && call.Summary:
		return t.differs(", summary before step %d: %s", call.Step, diff)
	case diff != "":
		return t.differs(", step %d: %s", call.Step, diff)
	case !call.Summary:
		t.own.compared = sentOf(req)
	}
	return nil
}

// answer goes through the attempts of a call as a client would, without its waits.
func (t *playingTrack) answer(ctx context.Context, c *cue, options llm.CallOptions) (*llm.Response, error) {
	for i, attempt := range c.Failed {
		if _, err := options.Prepare(); err != nil {
			return nil, err
		}
		if attempt.Wrote != "" {
			options.OnText(string(attempt.Wrote))
		}
		if attempt.Billed != nil {
			options.OnLoss(attempt.Billed.value)
		}
		if c.Reply == nil && i == len(c.Failed)-1 {
			return nil, attempt.error()
		}
		options.OnRetry(attempt.error(), 0)
	}
	if _, err := options.Prepare(); err != nil {
		return nil, err
	}
	if c.Reply.Text != "" {
		options.OnText(string(c.Reply.Text))
	}
	return c.Reply.response(), t.agent.Log.PadTo(ctx, c.At)
}

// wasCutShort reports whether the recorded agent got no further than this, through no choice of its own.
func (t *playingTrack) wasCutShort(next *cue) bool {
	if next == nil {
		return t.stopped
	}
	return next.End == tape.Stopped || next.End != "" && next.Error != "" && t.recording.Stored
}

// cutShort returns the error that ends such an agent. A limit that stopped it does so again in prepare.
func (t *playingTrack) cutShort(ctx context.Context, end *cue, prepare func() (*llm.Request, error)) error {
	if err := t.awaitEnd(ctx, end); err != nil {
		return err
	}
	if prepare != nil {
		if _, err := prepare(); err != nil {
			return err
		}
	}
	if end != nil && end.End != tape.Stopped {
		return errors.New(string(end.Error))
	}
	if end != nil {
		t.ended.Store(true)
		t.done(end) // the others are not to wait while this one does
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(stopGrace):
	}
	if end == nil {
		return tape.ErrOver
	}
	return fmt.Errorf("%w: %s", tape.ErrOver, end.Error)
}

// awaitEnd waits for the turn of an agent's end or, if it never began, for the end of the recording.
func (t *playingTrack) awaitEnd(ctx context.Context, end *cue) error {
	if end != nil {
		return t.turn(ctx, end)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.await(ctx, wait{script: t.own, over: func() bool { return t.firstLeft() == nil }, poll: true, reason: t.whoIsNext})
}

func (t *playingTrack) End(ctx context.Context, ending tape.Ending) error {
	c, err := t.upcoming()
	switch {
	case err != nil || t.ended.Load():
		return err
	case c != nil && c.End == ending.Status && t.turn(ctx, c) == nil:
		t.done(c)
		return nil
	case ctx.Err() != nil:
		t.dropWork()
		return nil
	case ending.Status == tape.Stopped && t.stopped:
		return nil
	}
	return t.unexpected(&Event{End: ending.Status, Error: Text(ending.Error)}, c)
}

// dropWork passes over what a cancelled agent had left to do. A stop may come a little sooner than it did.
func (t *playingTrack) dropWork() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.own.cues) > 0 {
		c := t.own.cues[0]
		_ = t.own.conversation.follow(c.Event)
		t.play(c)
		if c.End != "" {
			return
		}
	}
}
