package team

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/pool"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A MemberBudget is the budget of one of a team's agents.
type MemberBudget struct {
	Role string // as in "research/reader" within a nested team, or "writer/review" for a reviewer
	agent.Budget
}

// Budgets returns the [agent.Agent.Budget] of every member, reviewer and supervisor,
// in the order of the config, with those of nested teams.
func (t *AgentTeam) Budgets() (budgets []MemberBudget, err error) {
	for _, m := range agentsOf(t.root, schedule.Root, sharedctx.Brief{}) {
		budget, failed := m.worker.agent.Budget()
		budgets = append(budgets, MemberBudget{m.role, budget})
		if failed != nil && err == nil {
			err = fmt.Errorf("%s: %w", m.role, failed)
		}
	}
	return budgets, err
}

// Fits returns the error of the first agent that would have no room to begin a task, such
// as a [*policy.FitError]. It makes no request, so a window that is only assumed passes.
func (t *AgentTeam) Fits(task string) error {
	pools := map[*group]host.Budget{}
	for _, m := range agentsOf(t.root, schedule.Root, sharedctx.Brief{Task: task}) {
		g := m.worker.group
		if g.context.Policy == policy.Shared && pools[g] == nil {
			budget, err := g.sharedBudget(func(model llm.Model) (llm.Info, error) { return model.Info(), nil })
			if err != nil {
				return err
			}
			pools[g] = pool.New(budget, g.context.CompactThreshold, journal.Place{})
		}
		m.asked.Context = g.shared.For(m.worker.role)
		if err := host.GuestOf(m.worker.agent).Rehearse(m.asked, pools[g]); err != nil {
			return fmt.Errorf("%s: %w", m.role, err)
		}
	}
	return nil
}

// A plannedAgent is one of a team's agents, with as much of what it will be asked as is known before a run.
type plannedAgent struct {
	role   string
	asked  sharedctx.Brief
	worker *worker
}

func agentsOf(n node, role string, asked sharedctx.Brief) (agents []plannedAgent) {
	switch n := n.(type) {
	case *worker:
		return []plannedAgent{{role, asked, n}}
	case *fanOut:
		if len(n.items) > 0 {
			asked = asked.ForItem(slices.MaxFunc(n.items, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
		}
		return agentsOf(n.each, role, asked)
	case *reviewLoop:
		return append(agentsOf(n.writer, role, asked), agentsOf(n.critic, logid.Child(role, reviewerRole), asked)...)
	case *group:
		for _, m := range n.everyone {
			task := asked.With(n.charge)
			if m.onCall {
				task = sharedctx.Brief{}
			}
			agents = append(agents, agentsOf(m.node, logid.Child(role, m.role), task)...)
		}
	}
	return agents
}
