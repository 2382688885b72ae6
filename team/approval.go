package team

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// ask has the approver decide on the approvals that are new, outside any slot.
func (d *driver) ask(ctx context.Context, approvals []memory.Approval) {
	if d.team.config.Approver == nil {
		return
	}
	byAgent := map[memory.LogID][]memory.Approval{}
	for _, approval := range approvals {
		if !d.asked[approval.Key] {
			d.asked[approval.Key] = true
			byAgent[approval.Log] = append(byAgent[approval.Log], approval)
		}
	}
	for _, calls := range byAgent {
		d.asking++
		d.group.Go(func() error {
			d.askInOrder(ctx, calls)
			d.send(func() { d.asking-- })
			return nil
		})
	}
}

// askInOrder puts one agent's calls to the approver in the order in which they would run.
func (d *driver) askInOrder(ctx context.Context, calls []memory.Approval) {
	allowed := map[string]bool{}
	for _, approval := range calls {
		if allowed[approval.Tool] || ctx.Err() != nil {
			continue
		}
		err := host.Recovered(func() error {
			decision, err := d.team.config.Approver(ctx, approval)
			if err != nil {
				return err
			}
			allowed[approval.Tool] = decision.Approve && decision.Always
			return d.team.Decide(ctx, approval, decision)
		})
		// A call no longer waits if another decision has allowed its tool meanwhile.
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrPaused) && !errors.Is(err, agent.ErrNotWaiting) {
			d.team.config.Logger.Warn().Str("run", d.id).Err(d.redactor().Error(err)).Msg("an approval stays undecided")
		}
	}
}

// released returns the paths of the agents that a saved decision lets go on.
func (t *AgentTeam) released(ctx context.Context, approval memory.Approval, d agent.Decision) ([]string, error) {
	paths := []string{logid.Path(approval.Log.Agent)}
	if !d.Always {
		return paths, nil
	}
	run, err := Load(ctx, t.store, approval.Log.Run)
	if err != nil {
		return paths, err
	}
	for _, other := range run.Approvals {
		if other.Tool == approval.Tool && other.Log != approval.Log {
			paths = append(paths, logid.Path(other.Log.Agent))
		}
	}
	return paths, nil
}

// Released returns the paths of the agents that a saved decision lets go on.
func (r *Remote) Released(ctx context.Context, approval memory.Approval, d agent.Decision) ([]string, error) {
	return r.team.released(ctx, approval, d)
}
