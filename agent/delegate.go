package agent

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

// A caller is the [host.Caller] of one call.
type caller struct {
	delegator *delegator
	job       *job
}

func (c caller) Delegate(ctx context.Context, role, brief string) (string, error) {
	return c.delegator.delegate(ctx, c.job.call.Key, role, brief, nil)
}

func (c caller) HandOff(h memory.Handoff) error {
	if c.job.handedOff {
		return errors.New("you have handed the conversation on already")
	}
	if err := c.delegator.host.Peers().CheckHandoff(); err != nil {
		return err
	}
	c.job.handoff.Store(&h)
	return nil
}

// A delegator hands briefs to other agents.
type delegator struct {
	*state
	events *reporter

	helpers helpers
	closing atomic.Bool             // open calls are making way for a new message; helpers read it
	settled map[string]memory.Spend // by the helpers that have ended for good
}

// delegate sends a brief for one of the agent's calls, and returns what its tool should.
// The work is the helper's or, if there is none, that of the team's member in the role.
func (d *delegator) delegate(ctx context.Context, callKey, role, brief string, helper *Agent) (string, error) {
	if !d.helpers.enter() {
		return "", context.Canceled
	}
	defer d.helpers.working.Done()

	child, resumed := logid.Delegated(role, callKey), false
	if helper != nil {
		var err error
		if child, resumed, err = d.childFor(ctx, child, brief); err != nil {
			return "", host.InterruptError{Err: err}
		}
	}
	if err := d.env.Send(ctx, child, brief); err != nil {
		return "", err
	}
	if helper != nil {
		return d.runHelper(ctx, helper, child, brief, resumed)
	}
	switch outcome, err := d.host.Await(ctx, child); {
	case err != nil:
		return "", host.InterruptError{Err: err}
	case outcome == nil:
		return "", tools.ErrPending
	default:
		return sharedctx.AnswerOf(role, outcome)
	}
}
