package team

import (
	"context"

	"github.com/agentteam/agentteam/agent"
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
		subject := approval
		subject.Preview = "" // which may differ from one visit to the next
		if !d.asked[subject] {
			d.asked[subject] = true
			byAgent[approval.Log] = append(byAgent[approval.Log], approval)
		}
	}
	for _, calls := range byAgent {
		d.asking++
		d.group.Go(func() error {
			if _, err := agent.Approver(d.team.config.Approver).Consult(ctx, calls, d.team.Decide); err != nil {
				d.team.config.Logger.Warn().Str("run", d.id).Err(d.redactor().Error(err)).Msg("an approval stays undecided")
			}
			d.send(func() { d.asking-- })
			return nil
		})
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
