package agent

import (
	"context"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
)

// handle is how package team reaches an agent as a [host.Guest].
type handle = host.Handle[Event]

// A guest is an agent as its host sees it.
type guest struct{ agent *Agent }

func (g guest) Work(ctx context.Context, h host.Host, emit func(Event)) (*memory.Outcome, error) {
	l := g.loopFor(h)
	if err := l.openLog(ctx); err != nil {
		return g.unopened(l.env.Log.Run, err)
	}
	result, err := l.work(ctx, emit)
	l.events.announceEnd(emit, result)
	if err == nil {
		l.restLog()
	}
	return &result.Outcome, err
}

// unopened returns the outcome of work whose log cannot be read, which is the store's fault and not the agent's.
func (g guest) unopened(run string, err error) (*memory.Outcome, error) {
	result, err := g.agent.unstarted(run, err)
	result.Status = memory.Stopped
	return &result.Outcome, err
}

func (g guest) loopFor(h host.Host) *loop {
	l := newLoop(g.agent)
	l.host, l.env, l.budget = h, h.Env(), h.Budget()
	return l
}

func (g guest) Rehearse(brief sharedctx.Brief, budget host.Budget) error {
	info := g.agent.config.Model.Info()
	if info.Assumed {
		return nil
	}
	l := newLoop(g.agent)
	l.budget, l.log = budget, &memory.Log{}
	l.useModel(g.agent.config.Model)
	if err := l.gate.Resize(info); err != nil {
		return err
	}
	_, _, err := l.opening(brief, g.agent.config.Facts)
	return err
}

func (g guest) Snapshot(ctx context.Context, env host.Env) (_ policy.Snapshot, err error) {
	l := newLoop(g.agent)
	l.env = env
	if l.log, err = env.Secrets.Open(ctx, env.Log, g.agent.redactor); err != nil {
		return policy.Snapshot{}, err
	}
	return l.snapshot(ctx)
}

func (g guest) Digester() (host.Guest[Event], error) {
	digester, err := g.agent.digester()
	return guest{digester}, err
}
