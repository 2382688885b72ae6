// Package account holds a whole run to its limits on tokens, dollars and
// delegation. Spending is reserved before each call, so agents that work at once
// cannot overshoot together.
package account

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// An Account is safe for concurrent use.
type Account struct {
	limits  policy.Limits
	journal *journal.Journal[posting]

	outer *Account // in which all this counts too, or nil
	depth int      // from which the limit on depth counts

	shared   bool // with other processes
	advances advances

	spentBy     map[string]amount
	heldBy      map[string]amount // only of the agents that hold something
	spent, held amount
	delegated   map[string]bool
}

// A posting states an agent's whole position, so repeating one after a crash changes nothing.
type posting struct {
	Agent     string `json:"agent"`
	Spent     amount `json:"spent,omitzero"`
	Held      amount `json:"held,omitzero"`
	Delegated bool   `json:"delegated,omitempty"` // instead: Agent was started by another agent
}

// An amount is in whole numbers, so that releasing a hold leaves nothing behind.
type amount struct {
	Tokens      int64 `json:"tokens"`
	Nanodollars int64 `json:"nanodollars,omitempty"`
}

func (a amount) plus(b amount) amount {
	return amount{a.Tokens + b.Tokens, a.Nanodollars + b.Nanodollars}
}
func (a amount) minus(b amount) amount {
	return amount{a.Tokens - b.Tokens, a.Nanodollars - b.Nanodollars}
}

func (a amount) times(n int64) amount { return amount{a.Tokens * n, a.Nanodollars * n} }
func (a amount) within(b amount) bool {
	return a.Tokens <= b.Tokens && a.Nanodollars <= b.Nanodollars
}

func amountOf(s memory.Spend) amount { return amount{int64(s.Total()), int64(math.Ceil(s.Cost * 1e9))} }

// New returns the account of a run with resolved limits.
func New(limits policy.Limits, place journal.Place) *Account {
	a := &Account{limits: limits, spentBy: map[string]amount{}, heldBy: map[string]amount{}, delegated: map[string]bool{}}
	a.shared, a.advances.of = place.Remote, map[string]*advance{}
	a.journal = journal.New(place, a.apply)
	return a
}

func (a *Account) apply(p posting) {
	if p.Delegated {
		a.delegated[p.Agent] = true
		return
	}
	old := a.newest(p.Agent)
	a.spent, a.held = a.spent.minus(old.Spent).plus(p.Spent), a.held.minus(old.Held).plus(p.Held)
	a.spentBy[p.Agent] = p.Spent
	if p.Held == (amount{}) {
		delete(a.heldBy, p.Agent)
	} else {
		a.heldBy[p.Agent] = p.Held
	}
}

// newest returns an agent's newest posting.
func (a *Account) newest(agent string) posting {
	return posting{Agent: agent, Spent: a.spentBy[agent], Held: a.heldBy[agent]}
}

func (a *Account) unlimited() bool {
	return a.limits.Tokens == math.MaxInt && math.IsInf(a.limits.Dollars, 1)
}

// passes returns the limit that total passes, if any.
func (a *Account) passes(total amount) error {
	if total.Tokens > int64(a.limits.Tokens) {
		return refusal{&policy.LimitError{Limit: "tokens", Value: plain.Number(a.limits.Tokens)}, a}
	}
	if float64(total.Nanodollars) > a.limits.Dollars*1e9 {
		return refusal{&policy.LimitError{Limit: "dollars", Value: fmt.Sprintf("$%g", a.limits.Dollars)}, a}
	}
	return nil
}

// CheckPrice refuses a model whose cost a limit on dollars could not follow.
func CheckPrice(limits policy.Limits, model llm.Info) error {
	if model.Price == nil && !math.IsInf(limits.Dollars, 1) {
		return fmt.Errorf("a limit on dollars needs a price, and that of %s is unknown; give the model one", model.Name)
	}
	return nil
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

// leastOutput is the smallest output cap with which a call is still worth making.
const leastOutput = 256

// Reserve holds the most that a call can use until [Account.Settle]. It waits
// while other holds are in the way. Near a limit it grants a smaller output cap,
// and past it the error is a [*policy.LimitError].
func (a *Account) Reserve(ctx context.Context, c Claim) (output int, err error) {
	for ; a != nil && err == nil; a = a.outer {
		c.Output, err = a.reserve(ctx, c)
	}
	return c.Output, err
}

func (a *Account) reserve(ctx context.Context, c Claim) (output int, err error) {
	if c.Price == nil && !math.IsInf(a.limits.Dollars, 1) {
		return 0, errors.New("the run has a limit on dollars, and this model has no known price")
	}
	if a.unlimited() || a.advances.covers(c.Agent, amountOf(c.Spent).plus(c.worst(c.Output))) {
		return c.Output, nil
	}
	var ceiling amount
	var ahead bool
	err = a.journal.Update(ctx, func() (*posting, error) {
		old, p := a.newest(c.Agent), posting{Agent: c.Agent, Spent: amountOf(c.Spent)}
		spent, held := a.spent.minus(old.Spent).plus(p.Spent), a.held.minus(old.Held)
		var refused error
		output, refused = a.capFor(c, spent)
		if refused != nil {
			return nil, refused
		}
		if a.passes(spent.plus(held).plus(c.worst(output))) == nil {
			p.Held, ahead = a.holdFor(c.worst(output), spent, held)
			ceiling = p.Spent.plus(p.Held)
			return &p, nil
		}
		if old.Held != (amount{}) { // left by a process that died
			return &p, journal.ErrWait
		}
		return nil, journal.ErrWait
	})
	if err == nil && ahead {
		a.advances.grant(c.Agent, ceiling)
	}
	return output, err
}

// capFor returns the output cap with which a call stays within the limits, or the limit that it must pass.
func (a *Account) capFor(c Claim, spent amount) (output int, err error) {
	output = c.Output
	for output/2 >= leastOutput && a.passes(spent.plus(c.worst(output))) != nil {
		output /= 2
	}
	return output, a.passes(spent.plus(c.worst(output)))
}

// Settle states what an agent has spent in all, and releases its hold.
func (a *Account) Settle(ctx context.Context, agent string, spent memory.Spend) (err error) {
	for ; a != nil && err == nil; a = a.outer {
		err = a.settle(ctx, agent, spent)
	}
	return err
}

func (a *Account) settle(ctx context.Context, agent string, spent memory.Spend) error {
	if a.unlimited() {
		return nil
	}
	a.advances.take(agent)
	return a.journal.Update(context.WithoutCancel(ctx), func() (*posting, error) {
		p := posting{Agent: agent, Spent: amountOf(spent)}
		if old := a.newest(agent); old.Spent == p.Spent && old.Held == p.Held {
			return nil, nil
		}
		return &p, nil
	})
}

// Delegate counts an agent that another one starts, once however often it is asked.
func (a *Account) Delegate(ctx context.Context, agent string, depth int) (err error) {
	for ; a != nil && err == nil; a = a.outer {
		err = a.delegate(ctx, agent, depth-a.depth)
	}
	return err
}

func (a *Account) delegate(ctx context.Context, agent string, depth int) error {
	return a.journal.Update(ctx, func() (*posting, error) {
		switch {
		case a.delegated[agent]:
			return nil, nil
		case depth > a.limits.Depth:
			return nil, &policy.LimitError{Limit: "depth", Value: strconv.Itoa(a.limits.Depth)}
		case len(a.delegated) >= a.limits.Delegations:
			return nil, &policy.LimitError{Limit: "delegations", Value: strconv.Itoa(a.limits.Delegations)}
		}
		return &posting{Agent: agent, Delegated: true}, nil
	})
}

// Restore counts what the logs of a run say that it has spent and delegated. It
// leaves out the agents that calls started in the root's first steps.
func (a *Account) Restore(ctx context.Context, store memory.Store, run string, earlierSteps int) error {
	return a.restore(ctx, store, run, func(name string) bool {
		step := logid.FirstStep(name)
		return step == 0 || step > earlierSteps
	})
}

func (a *Account) restore(ctx context.Context, store memory.Store, run string, counts func(log string) bool) error {
	logs, err := store.Logs(ctx, run)
	if err != nil {
		return err
	}
	for _, name := range logs {
		if logid.IsBookkeeping(name) || !counts(name) {
			continue
		}
		outcome, err := memory.OutcomeOf(ctx, store, memory.LogID{Run: run, Agent: name})
		if err == nil {
			err = a.Count(ctx, name, outcome.Totals.Spend)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Count is [Account.Restore] for one agent, whose spending is known.
func (a *Account) Count(ctx context.Context, agent string, spent memory.Spend) error {
	if err := a.settle(ctx, agent, spent); err != nil || !logid.IsDelegated(agent) {
		return err
	}
	return a.journal.Update(ctx, func() (*posting, error) {
		if a.delegated[agent] {
			return nil, nil
		}
		return &posting{Agent: agent, Delegated: true}, nil
	})
}
