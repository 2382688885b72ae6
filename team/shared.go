package team

import (
	"context"
	"math"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team/internal/board"
	"github.com/agentteam/agentteam/team/internal/pool"
)

// A sharedState is what the members of one team share in one run.
type sharedState struct {
	board  *board.Board
	facts  *board.Board // the same, but in a session the first turn's, since facts outlast a turn
	budget host.Budget  // nil under the isolated policy
}

// A sharer is an agent that draws on a shared budget.
type sharer struct {
	model   llm.Model
	context policy.Config
}

func (r *run) sharedBy(ctx context.Context, team *place) (sharedState, error) {
	return r.shared.get(team.path, func() (sharedState, error) {
		g, _ := team.node.(*group)
		c := sharedState{board: board.New(journal.Place{Store: r.store, Log: host.BoardOf(team.log()), Remote: r.execution != nil})}
		c.facts = c.board
		if g.context.Policy != policy.Shared {
			return c, nil
		}
		if r.header.Turn > 1 {
			first := host.BoardOf(team.log())
			first.Agent = logid.Path(first.Agent)
			c.facts = board.New(journal.Place{Store: r.store, Log: first, Remote: r.execution != nil})
		}
		budget, err := g.sharedBudget(func(model llm.Model) (llm.Info, error) { return g.client.Info(ctx, model) })
		c.budget = pool.New(budget, g.context.CompactThreshold, r.ledgerAt(logid.Bookkeeping(team.log(), "pool")))
		return c, err
	})
}

func (g *group) sharedBudget(infoOf func(llm.Model) (llm.Info, error)) (int, error) {
	if g.context.SharedTokens > 0 {
		return g.context.SharedTokens, nil
	}
	smallest := math.MaxInt
	for _, s := range g.sharers {
		info, err := infoOf(s.model)
		if err != nil {
			return 0, err
		}
		budget, err := s.context.Budget(info)
		if err != nil {
			return 0, err
		}
		smallest = min(smallest, budget.Usable)
	}
	return smallest, nil
}
