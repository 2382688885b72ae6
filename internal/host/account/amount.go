package account

import (
	"fmt"
	"math"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// An amount is in whole numbers, so that releasing a hold leaves nothing behind.
type amount struct {
	Tokens      int64 `json:"tokens"`
	Nanodollars int64 `json:"nanodollars,omitempty"`
}

const nanodollarsPerDollar = 1e9

func newAmount(tokens int, dollars float64) amount {
	return amount{int64(tokens), int64(math.Ceil(dollars * nanodollarsPerDollar))}
}

func amountOf(s memory.Spend) amount { return newAmount(s.Total(), s.Cost) }

func (a amount) plus(b amount) amount {
	return amount{a.Tokens + b.Tokens, a.Nanodollars + b.Nanodollars}
}

func (a amount) minus(b amount) amount { return a.plus(b.times(-1)) }

func (a amount) times(n int64) amount { return amount{a.Tokens * n, a.Nanodollars * n} }

func (a amount) within(b amount) bool {
	return a.Tokens <= b.Tokens && a.Nanodollars <= b.Nanodollars
}

// A Claim is a model call that an agent wants to make.
type Claim struct {
	Agent         string
	Spent         memory.Spend // by the agent so far
	Price         *llm.Price
	Input, Output int // at most
}

// worst returns the most that the call can use with an output cap.
func (c Claim) worst(output int) amount {
	worst := memory.Spend{Usage: llm.Usage{Input: c.Input, CacheWrite: c.Input, Output: output}}
	if c.Price != nil {
		worst.Cost = c.Price.Cost(worst.Usage)
	}
	return amountOf(worst)
}

// bounds are the limits on what a run or a scope spends. The largest value of each is no limit.
type bounds struct {
	tokens  int
	dollars float64
}

func boundsOf(limits policy.Limits) bounds { return bounds{limits.Tokens, limits.Dollars} }

func (b bounds) none() bool { return b.tokens == math.MaxInt && math.IsInf(b.dollars, 1) }

// canPrice reports whether the limit on dollars, if there is one, can follow a model with a price or none.
func (b bounds) canPrice(price *llm.Price) bool { return price != nil || math.IsInf(b.dollars, 1) }

// passedBy returns the limit that total passes, or nil.
func (b bounds) passedBy(total amount) *policy.LimitError {
	if total.Tokens > int64(b.tokens) {
		return &policy.LimitError{Limit: "tokens", Value: plain.Number(b.tokens)}
	}
	if float64(total.Nanodollars) > b.dollars*nanodollarsPerDollar {
		return &policy.LimitError{Limit: "dollars", Value: fmt.Sprintf("$%g", b.dollars)}
	}
	return nil
}

func (b bounds) allow(total amount) bool { return b.passedBy(total) == nil }

// leastOutput is the smallest output cap with which a call is still worth making.
const leastOutput = 256

// capFor lowers a call's output cap until the call stays within the bounds, or is barely worth making.
func (b bounds) capFor(c Claim, spent amount) int {
	output := c.Output
	for output/2 >= leastOutput && !b.allow(spent.plus(c.worst(output))) {
		output /= 2
	}
	return output
}

// CheckPrice refuses a model whose cost a limit on dollars could not follow.
func CheckPrice(limits policy.Limits, model llm.Info) error {
	if !boundsOf(limits).canPrice(model.Price) {
		return fmt.Errorf("a limit on dollars needs a price, and that of %s is unknown; give the model one", model.Name)
	}
	return nil
}
