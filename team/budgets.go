package team

import (
	"cmp"
	"fmt"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/schedule"
)

// A MemberBudget is the budget of one of a team's agents.
type MemberBudget struct {
	Role string // as in "research/reader" within a nested team, or "writer/review" for a reviewer
	agent.Budget
}

// Budgets returns the [agent.Agent.Budget] of every member, reviewer and supervisor,
// in the order of the config, with those of nested teams.
func (t *AgentTeam) Budgets() (budgets []MemberBudget, err error) {
	var walk func(role string, n node, inner *AgentTeam)
	walk = func(role string, n node, inner *AgentTeam) {
		switch n := n.(type) {
		case *worker:
			a, _ := n.agent() // compile has made it
			budget, failed := a.Budget()
			if budgets = append(budgets, MemberBudget{role, budget}); failed != nil && err == nil {
				err = fmt.Errorf("%s: %w", role, failed)
			}
		case *fanOut:
			walk(role, n.each, inner)
		case *reviewLoop:
			walk(role, n.writer, inner)
			walk(logid.Child(role, "review"), n.critic, nil)
		case *group:
			for _, m := range inner.config.Members {
				walk(logid.Child(role, m.Role), n.members[m.Role].node, m.Team)
			}
			if n.supervisor != nil {
				walk(logid.Child(role, n.supervisor.role), n.supervisor.node, cmp.Or(inner.config.Supervisor, &Member{}).Team)
			}
		}
	}
	walk(schedule.Root, t.root, t)
	return budgets, err
}
