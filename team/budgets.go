package team

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/pool"
	"github.com/agentteam/agentteam/internal/schedule"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
)

// A MemberBudget is the budget of one of a team's agents.
type MemberBudget struct {
	Role string // as in "research/reader" within a nested team, or "writer/review" for a reviewer
	agent.Budget
}

// Budgets returns the [agent.Agent.Budget] of every member, reviewer and supervisor,
// in the order of the config, with those of nested teams.
func (t *AgentTeam) Budgets() (budgets []MemberBudget, err error) {
	for _, m := range postsOf(t.root, schedule.Root, "") {
		budget, failed := m.agent.Budget()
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
	pools := map[*group]*pool.Pool{}
	for _, m := range postsOf(t.root, schedule.Root, task) {
		g := m.worker.group
		if g.context.Policy == policy.Shared && pools[g] == nil {
			budget, err := g.sharedBudget(func(model llm.Model) (llm.Info, error) { return model.Info(), nil })
			if err != nil {
				return err
			}
			pools[g] = pool.New(budget, g.context.CompactThreshold, journal.Place{})
		}
		if err := m.agent.Rehearse(&seat.Seat{Pool: pools[g]}, m.worker.task(m.asked)); err != nil {
			return fmt.Errorf("%s: %w", m.role, err)
		}
	}
	return nil
}

// A post is one of a team's agents, with as much of what it will be asked as is known before a run.
type post struct {
	role, asked string
	worker      *worker
	agent       *agent.Agent
}

func postsOf(n node, role, asked string) (posts []post) {
	switch n := n.(type) {
	case *worker:
		a, _ := n.agent() // compile has made it
		return []post{{role, asked, n, a}}
	case *fanOut:
		if len(n.items) > 0 {
			asked = withItem(asked, slices.MaxFunc(n.items, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
		}
		return postsOf(n.each, role, asked)
	case *reviewLoop:
		return append(postsOf(n.writer, role, asked), postsOf(n.critic, logid.Child(role, "review"), asked)...)
	case *group:
		for _, m := range n.everyone {
			task := paragraphs(asked, n.charge)
			if m.onCall {
				task = ""
			}
			posts = append(posts, postsOf(m.node, logid.Child(role, m.role), task)...)
		}
	}
	return posts
}
