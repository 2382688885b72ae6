package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
	"github.com/agentteam/agentteam/tools"
)

// A goStep is the node of a [Func]. Its log has a [memory.StepKey] record for each attempt, and its outcome.
type goStep struct {
	fn      *Func
	timeout time.Duration
}

func (*goStep) child(string) node { return nil }

func (*goStep) briefFor(context.Context, *place, string) (sharedctx.Brief, error) {
	return sharedctx.Brief{}, errors.ErrUnsupported // it has no children
}

func (s *goStep) visit(ctx context.Context, p *place, _ map[string]memory.Status) (*report, error) {
	step, err := p.step(ctx)
	if err != nil {
		return nil, err
	}
	log, err := memory.Open(ctx, p.run.store, p.log())
	if err != nil {
		return nil, err
	}
	if err := log.Append(ctx, memory.Entry{Kind: memory.KindRecord, Key: memory.StepKey}); err != nil {
		return nil, err
	}
	if p.run.emit != nil {
		p.run.emit(agent.Event{Kind: agent.Started, Agent: log.ID.Agent})
	}
	working, done := p.run.team.tape().Busy(ctx)
	output, err := callWithin(working, s.timeout, step, s.fn.run)
	done()
	switch {
	case err == nil:
		return p.conclude(context.WithoutCancel(ctx), memory.Done, output, nil)
	case ctx.Err() != nil:
		return nil, err
	case errors.Is(err, tools.ErrPending):
		return p.conclude(ctx, memory.Paused, "", err)
	}
	return p.conclude(ctx, memory.Failed, "", err)
}

// callWithin calls a user's function with a timeout, unless that is zero. It waits for the
// function even past the end of ctx, so that work which does finish is not lost and done again.
func callWithin[Out any](ctx context.Context, timeout time.Duration, step Step, fn func(context.Context, Step) (Out, error)) (out Out, err error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w of %v", agent.ErrDeadline, timeout))
		defer cancel()
	}
	err = host.Recovered(func() (err error) {
		out, err = fn(ctx, step)
		return err
	})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return out, err
}

// step returns what Go code at p is given.
func (p *place) step(ctx context.Context) (Step, error) {
	step := Step{Results: map[string]string{}, Key: p.run.id + "/" + p.log().Agent + "#" + strconv.Itoa(max(p.run.header.Turn, 1))}
	asked := p
	if f, ok := p.parent.node.(*fanOut); ok {
		items, err := f.itemsAt(ctx, p.parent)
		if err != nil {
			return step, err
		}
		n, _ := strconv.Atoi(p.name) // child has checked it
		step.Item, asked = items[n-1], p.parent
	}
	brief, err := asked.brief(ctx)
	if err != nil {
		return step, err
	}
	step.Task, step.Images, step.Files = brief.Task, brief.Images, brief.Files

	// As an agent does, it has the results that the teams around it need. The nearest of a role stands.
	for at := asked; at.path != schedule.Root && at.depth == at.parent.depth; at = at.parent {
		if g, ok := at.parent.node.(*group); ok {
			m := g.member(at.name)
			needs := m.needs
			switch {
			case m == g.supervisor:
				needs = g.roles
			case at == p: // its When may read the list, which each item would be slow to read again
				needs = m.after
			}
			if err := g.addResults(ctx, at.parent, needs, &step); err != nil {
				return step, err
			}
		}
	}
	return step, nil
}

func (g *group) addResults(ctx context.Context, p *place, needs []string, step *Step) error {
	present, omitted, err := g.standIns(ctx, p, needs)
	if err != nil {
		return err
	}
	nearer := step.Omitted
	unknown := func(role string) bool {
		_, known := step.Results[role]
		return !known && !slices.Contains(nearer, role)
	}
	for _, role := range omitted {
		if unknown(role) {
			step.Omitted = append(step.Omitted, role)
		}
	}
	for _, role := range present {
		outcome, err := p.outcomeOf(ctx, role)
		if err != nil {
			return err
		}
		if outcome.Status.Answered() && unknown(role) {
			step.Results[role] = outcome.Output
		}
	}
	return nil
}
