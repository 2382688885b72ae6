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
	reservation, err := s.Reserve(ctx, func(b scope.Budget) (_ scope.Amount, err error) {
		if c.Price == nil && b.Limit.Dollars > 0 {
			return scope.Amount{}, errors.New("the scope has a limit on dollars, and this model has no known price")
		}
		bounds := &Account{limits: policy.Limits{Tokens: cmp.Or(b.Limit.Tokens, math.MaxInt), Dollars: cmp.Or(b.Limit.Dollars, math.Inf(1))}}
		output, err = bounds.capFor(c, amountIn(b.Spent))
		if limit, ok := errors.AsType[*policy.LimitError](err); ok {
			return scope.Amount{}, &policy.LimitError{Limit: policy.ScopeLimit + limit.Limit, Value: limit.Value}
		}
		worst := c.worst(output)
		if bounds.passes(amountIn(b.Spent.Plus(b.Held)).plus(worst)) != nil {
			return scope.Amount{}, scope.ErrHeld
		}
		return scope.Amount{Tokens: int(worst.Tokens), Dollars: float64(worst.Nanodollars) / 1e9}, nil
	})
	return reservation, output, err
}

func amountIn(a scope.Amount) amount {
	return amount{int64(a.Tokens), int64(math.Ceil(a.Dollars * 1e9))}
}
