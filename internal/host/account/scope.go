package account

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
)

// ReserveIn is [Account.Reserve] for the budget of a scope, which outlasts every account.
func ReserveIn(ctx context.Context, s *scope.Scope, c Claim) (_ *scope.Reservation, output int, _ error) {
	output = c.Output
	reservation, err := s.Reserve(ctx, func(budget scope.Budget) (scope.Amount, error) {
		limits := bounds{cmp.Or(budget.Limit.Tokens, math.MaxInt), cmp.Or(budget.Limit.Dollars, math.Inf(1))}
		if !limits.canPrice(c.Price) {
			return scope.Amount{}, errors.New("the scope has a limit on dollars, and this model has no known price")
		}
		spent := amountIn(budget.Spent)
		output = limits.capFor(c, spent)
		worst := c.worst(output)
		if limit := limits.passedBy(spent.plus(worst)); limit != nil {
			limit.Limit = policy.ScopeLimit + limit.Limit
			return scope.Amount{}, limit
		}
		if !limits.allow(amountIn(budget.Spent.Plus(budget.Held)).plus(worst)) {
			return scope.Amount{}, scope.ErrHeld
		}
		return scope.Amount{Tokens: int(worst.Tokens), Dollars: float64(worst.Nanodollars) / nanodollarsPerDollar}, nil
	})
	return reservation, output, err
}

func amountIn(a scope.Amount) amount { return newAmount(a.Tokens, a.Dollars) }
